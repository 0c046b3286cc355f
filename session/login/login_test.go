package login

import (
	"slices"
	"testing"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

func TestCheck(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := catalog.Open(t.Context(), "")
	check(err)
	defer func() { check(store.Close()) }()
	gate, err := NewGate(t.Context(), store, "master")
	check(err)
	verifier, err := Seal("pass\u00a0wörd")
	check(err)
	ann := &catalog.Role{Name: "ann", Login: true}
	check(store.Change(t.Context(), catalog.Actor{}, func(tx *catalog.Tx) error { return tx.SetVerifier(ann, verifier) }))
	for _, c := range []struct {
		user, password string
		want           catalog.Actor
	}{
		{"ann", "pass wörd", catalog.Actor{Role: "ann", ID: ann.ID}},
		{"dowser", "master", catalog.Actor{Role: "dowser"}},
		{user: "ann", password: "master"},
		{user: "ann", password: verifier},
		{user: "dowser"},
		{user: "nobody"},
	} {
		got, err := gate.Check(t.Context(), "127.0.0.1:1", c.user, c.password)
		if got != c.want || (got.Role == "") != (types.CodeOf(err) == types.InvalidPassword) {
			t.Errorf("%s with %q: got %v, %v", c.user, c.password, got, err)
		}
	}
	restarted, err := NewGate(t.Context(), store, "another")
	check(err)
	salt := func(g *Gate, user string) string {
		a, err := g.Begin(t.Context(), user)
		check(err)
		return a.Verifier.Salt
	}
	if decoy := salt(gate, "nobody"); decoy != salt(restarted, "nobody") || decoy == salt(gate, "no one") {
		t.Error("the salt tells that a user is unknown")
	}
	if _, err := gate.Check(t.Context(), "127.0.0.1:2", "ann", ""); err == nil || gate.failures.suspects[suspect{"127.0.0.1", "ann"}].failures != 3 {
		t.Errorf("got %v, and the failures are %v", err, gate.failures.suspects)
	}
}

func TestFailuresQueueUp(t *testing.T) {
	var failures throttle
	guesser, now := suspect{"a", "ann"}, time.Now()
	var waits []int64
	for range 13 {
		waits = append(waits, failures.book(guesser, false, now).Milliseconds())
	}
	if want := []int64{0, 0, 0, 0, 100, 300, 700, 1500, 3100, 6300, 11300, 11300, 11300}; !slices.Equal(waits, want) {
		t.Errorf("got %v, want %v", waits, want)
	}
	if err := failures.await(t.Context(), guesser.host, guesser.user, true); types.CodeOf(err) != types.InvalidAuthorization {
		t.Errorf("the right password jumped the queue: %v", err)
	}
	if wait := failures.book(suspect{"b", "ann"}, true, now) + failures.book(suspect{"a", "bob"}, true, now); wait != 0 {
		t.Errorf("others wait %v", wait)
	}
	later := now.Add(2 * forgetAfter)
	if wait := failures.book(guesser, false, later) + failures.book(guesser, false, later); wait != 0 {
		t.Errorf("after a pause the wait is %v", wait)
	}
	for i := range maxSuspects {
		failures.book(suspect{"c", time.Duration(i).String()}, false, now)
	}
	if len(failures.suspects) != maxSuspects {
		t.Errorf("%d suspects are kept", len(failures.suspects))
	}
}
