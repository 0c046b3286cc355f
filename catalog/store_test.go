package catalog

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"iter"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dowser/dowser/tests/catalogtest"
	"github.com/dowser/dowser/types"
)

var postgresURL = flag.String("postgres", "", "run on the PostgreSQL database at this `URL`, in place of SQLite")

// place is where a test's catalog lies. Each Store that it opens stands for a process.
type place struct {
	t           *testing.T
	folder, url string
}

func newPlace(t *testing.T) place {
	p := place{t: t, folder: filepath.Join(t.TempDir(), "a ?#% state")}
	if *postgresURL != "" {
		p.url = catalogtest.URL(t, *postgresURL, p.folder)
	}
	return p
}

func (p place) tryOpen() (s *Store, err error) {
	if p.url != "" {
		s, err = OpenPostgres(p.t.Context(), p.url)
	} else {
		s, err = Open(p.t.Context(), p.folder)
	}
	if err == nil {
		p.t.Cleanup(func() { check(p.t, s.Close()) })
	}
	return s, err
}

func (p place) open() *Store {
	p.t.Helper()
	s, err := p.tryOpen()
	check(p.t, err)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code types.Code) {
	t.Helper()
	if types.CodeOf(err) != code {
		t.Errorf("got %v (%s), want %s", err, types.CodeOf(err), code)
	}
}

func change(t *testing.T, s *Store, work func(*Tx) error) {
	t.Helper()
	check(t, s.Change(t.Context(), Actor{Role: "ann", Door: SQLDoor}, work))
}

func put(t *testing.T, s *Store, o Object) {
	t.Helper()
	change(t, s, func(tx *Tx) error { return tx.Put(o) })
}

func stateOf(t *testing.T, s *Store) *State {
	t.Helper()
	state, err := s.State(t.Context())
	check(t, err)
	return state
}

func collect[T any](t *testing.T, listing iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range listing {
		check(t, err)
		all = append(all, item)
	}
	return all
}

func count(t *testing.T, s *Store, rows string) (n int) {
	t.Helper()
	check(t, s.db.QueryRow("SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func tableNamed(name string) *Table {
	return &Table{Database: DefaultDatabase, Schema: "public", Name: name}
}

func TestViewsAreSharedAndKept(t *testing.T) {
	p := newPlace(t)
	first, second := p.open(), p.open()
	table := Source{Written: Name{Name: "t"}, Meant: Name{Schema: "public", Name: "t"}, Columns: []string{"a"}}
	view := &View{Database: DefaultDatabase, Schema: "public", Name: "it's", Definition: "TABLE t", Columns: []string{"a"}, Sources: []Source{table}}
	twin := Clone(view)
	put(t, first, view)
	wantCode(t, second.Change(t.Context(), Actor{}, func(tx *Tx) error { return tx.Put(twin) }), types.DuplicateTable)
	for _, s := range []*Store{second, p.open()} {
		if got := stateOf(t, s).Views(DefaultDatabase); !reflect.DeepEqual(got, []*View{view}) {
			t.Errorf("got %v", got)
		}
	}
	earlier := stateOf(t, second)
	change(t, first, func(tx *Tx) error { return tx.Remove(view) })
	if stateOf(t, second).View(DefaultDatabase, view.FullName()) != nil || earlier.View(DefaultDatabase, view.FullName()) == nil {
		t.Error("the drop must show in the new state, and only there")
	}
}

func TestFirstStartsAndWritersTakeTurns(t *testing.T) {
	const processes, rounds = 4, 10
	p := newPlace(t)
	var all sync.WaitGroup
	for range processes {
		all.Go(func() {
			s, err := p.tryOpen()
			for i := 0; i < rounds && err == nil; i++ {
				err = s.Change(t.Context(), Actor{}, func(tx *Tx) error {
					d := Clone(tx.Database(DefaultDatabase))
					d.Comment += "x"
					return tx.Put(d)
				})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if got := stateOf(t, p.open()).Database(DefaultDatabase).Comment; len(got) != processes*rounds {
		t.Errorf("%d changes were kept", len(got))
	}
}

func TestAnAcknowledgedChangeHoldsElsewhere(t *testing.T) {
	p := newPlace(t)
	writer, reader := p.open(), p.open()
	ctx, stop := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop()
	// Other statements keep what the reader knows as fresh as it can be.
	busy.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Microsecond) {
			_, _ = reader.State(ctx)
		}
	})
	for i := range 40 {
		role := &Role{Name: strconv.Itoa(i)}
		if put(t, writer, role); stateOf(t, reader).Role(role.Name) == nil {
			t.Fatalf("change %d did not show", i)
		}
	}
}

func TestReadersDoNotWaitForAWriter(t *testing.T) {
	p := newPlace(t)
	s, other := p.open(), p.open()
	table := partitioned(t, s, "integer")
	add(t, s, table, []string{"1"})
	failure := errors.New("undone")
	err := s.Change(t.Context(), Actor{}, func(tx *Tx) error {
		_, err := tx.AddPartitions(table, grid(30, 1), true)
		check(t, errors.Join(err, tx.Put(&Role{Name: "r"})))
		for _, reader := range []*Store{s, other} {
			if stateOf(t, reader).Role("r") != nil || len(listed(t, reader, table, nil)) != 1 {
				t.Error("an unfinished change shows")
			}
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			if err := reader.Change(ctx, Actor{}, func(*Tx) error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a second writer got %v", err)
			}
			cancel()
		}
		return failure
	})
	if !errors.Is(err, failure) || stateOf(t, s).Role("r") != nil || stateOf(t, s).PartitionCount(table) != 1 || len(listed(t, s, table, nil)) != 1 {
		t.Errorf("the failed change left something behind: %v", err)
	}
	put(t, other, &Role{Name: "r"})
}

func TestTombstonesGoAndALateReaderCatchesUp(t *testing.T) {
	p := newPlace(t)
	s, late := p.open(), p.open()
	kept, dropped, last := tableNamed("kept"), tableNamed("dropped"), tableNamed("last")
	put(t, s, kept)
	put(t, s, last)
	put(t, s, dropped)
	before := stateOf(t, late)
	change(t, s, func(tx *Tx) error { return tx.Remove(dropped) })
	change(t, s, func(tx *Tx) error {
		tx.Revision += tombstoneLife
		return tx.Remove(last)
	})
	if n := count(t, s, "objects WHERE body IS NULL"); n != 1 {
		t.Errorf("%d tombstones are left", n)
	}
	after := stateOf(t, late)
	if got := after.Tables(DefaultDatabase); len(got) != 1 || got[0] != before.ByID(kept.ID) {
		t.Errorf("got %v", got)
	}
	next := tableNamed("next")
	if put(t, s, next); next.ID <= dropped.ID {
		t.Errorf("ID %d is used again", next.ID)
	}
}

func TestFollowersSeeWhatChanged(t *testing.T) {
	p := newPlace(t)
	s, other := p.open(), p.open()
	change(t, s, func(tx *Tx) (err error) {
		for i := 0; i < 600 && err == nil; i++ {
			err = tx.Put(tableNamed(strconv.Itoa(i)))
		}
		return err
	})
	seen, changes := stateOf(t, other), []string(nil)
	ctx, stop := context.WithCancel(t.Context())
	check(t, other.Follow(ctx, func(state *State) {
		for before, after := range state.Since(seen) {
			changes = append(changes, before.Key().Name+">"+after.Key().Name)
		}
		seen = state
	}))
	rename := func(tx *Tx, from, to string) error {
		table := Clone(tx.Table(DefaultDatabase, Name{"public", from}))
		table.Name = to
		return tx.Put(table)
	}
	change(t, s, func(tx *Tx) error {
		return errors.Join(rename(tx, "1", "x"), rename(tx, "2", "1"), rename(tx, "x", "2"))
	})
	if n := len(stateOf(t, other).Tables(DefaultDatabase)); n != 600 {
		t.Errorf("a swap of names left %d tables", n)
	}
	stop()
	change(t, other, func(tx *Tx) error { return rename(tx, "3", "y") })
	if !slices.Equal(changes, []string{"1>2", "2>1"}) {
		t.Errorf("got %q", changes)
	}
}

func TestHistoryIsPagedAndFiltered(t *testing.T) {
	s := newPlace(t).open()
	const tables = 2*historyPage + 1
	change(t, s, func(tx *Tx) (err error) {
		for i := 0; i < tables && err == nil; i++ {
			err = tx.Put(tableNamed(fmt.Sprint("t", i)))
		}
		return err
	})
	seventh := stateOf(t, s).Table(DefaultDatabase, Name{"public", "t7"})
	change(t, s, func(tx *Tx) error { return tx.Remove(seventh) })
	all := collect(t, s.History(t.Context(), HistoryFilter{}))
	last := all[len(all)-1]
	if len(all) != tables+1 || last.Role != "ann" || last.Door != SQLDoor || last.Action != Dropped || last.After != nil || !slices.Equal(last.Before, all[7].After) {
		t.Fatalf("got %d entries, the last %+v", len(all), last)
	}
	for filter, want := range map[HistoryFilter]int{
		{Name: "t7"}: 2, {Name: "T7"}: 0, {Name: "\x00"}: 0, {ObjectID: seventh.ID, Kind: TableKind}: 2, {Database: "other"}: 0, {Schema: "public"}: tables + 1,
		{After: all[1].ID, Before: all[5].ID}: 3, {Since: last.At}: 1, {Until: all[0].At}: tables,
	} {
		if got := collect(t, s.History(t.Context(), filter)); len(got) != want {
			t.Errorf("%+v chose %d, want %d", filter, len(got), want)
		}
	}
}

func TestUnstorableTextIsRefused(t *testing.T) {
	s := newPlace(t).open()
	table := partitioned(t, s, "text")
	for _, text := range []string{"a\x00b", "a\xffb"} {
		for _, work := range []func(*Tx) error{
			func(tx *Tx) error { return tx.Put(tableNamed(text)) },
			func(tx *Tx) error {
				return tx.Put(&Role{Name: "r", Meta: Meta{Properties: map[string]string{"k": text}}})
			},
			adding(table, Partition{Values: []string{text}}),
			adding(table, Partition{Values: []string{"v"}, Storage: &HiveStorage{SerDe: text}}),
			func(tx *Tx) error { _, err := tx.DropPartitions(table, Compare("c0", Equal, text)); return err },
		} {
			wantCode(t, s.Change(t.Context(), Actor{}, work), types.CharacterNotInRepertoire)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	p := newPlace(t)
	running, newer := p.open(), p.open()
	check(t, newer.transact(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE revision SET number = number + 1")
		newer.backend.announce(newer.Known().Revision + 1)
		return errors.Join(err, newer.dialect.writeFormat(tx, 99))
	}))
	newer.backend.settle()
	_, opening := p.tryOpen()
	_, reading := running.State(t.Context())
	for _, err := range []error{opening, reading, running.Change(t.Context(), Actor{}, func(*Tx) error { return nil })} {
		if wantCode(t, err, types.FeatureNotSupported); err != nil && !strings.Contains(err.Error(), "format 99") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnotherLakeIsNoticed(t *testing.T) {
	s := newPlace(t).open()
	for _, step := range [][2]string{{"/a", ""}, {"/a", ""}, {"/b", "/a"}, {"/b", ""}} {
		if former, err := s.Serve(t.Context(), step[0]); err != nil || former != step[1] {
			t.Errorf("%q: got %q, %v", step, former, err)
		}
	}
}
