package index

import (
	"context"
	"math"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

func TestLifeAsAnotherProcessSeesIt(t *testing.T) {
	ctx := t.Context()
	writer, _ := withIndex(t)
	reader := Open(writer.store)
	first := only(t, reader)
	wantCode(t, create(ctx, writer, "ix"), types.DuplicateTable)

	op, err := writer.Refresh(ctx, first.ID, Intent{User: "bob", Sources: 1})
	must(t, err)
	if status, _, _ := reader.Find(ctx, "public", "ix"); status.State != Refreshing || status.User != "bob" || only(t, reader) != first {
		t.Errorf("during a refresh: %+v", status)
	}
	wantCode(t, reader.Drop(ctx, first.ID, "ann"), types.ObjectInUse)
	must(t, complete(op, first.Definition))
	second := only(t, reader)
	if second.Version <= first.Version || second.Sources[0].ID <= first.Sources[0].ID {
		t.Errorf("after a refresh: %+v", second)
	}
	must(t, reader.Check(ctx, first, first.Files)) // Running queries still read these.

	must(t, writer.Drop(ctx, first.ID, "ann"))
	wantCode(t, refresh(ctx, reader, first), types.ObjectNotInPrerequisiteState)
	must(t, create(ctx, writer, "ix"))
	if list, _ := reader.List(ctx); only(t, reader).ID == first.ID || len(list) != 2 || list[0].State != Deleted {
		t.Errorf("after reusing the name: %+v", list)
	}
}

func TestOneOfRacingCreatesWins(t *testing.T) {
	for range 10 {
		store := lake.NewDisk(t.TempDir())
		var racers sync.WaitGroup
		errs := make([]error, 4)
		for i := range errs {
			racers.Go(func() { errs[i] = create(t.Context(), Open(store), "ix") })
		}
		racers.Wait()
		codes := map[types.Code]int{}
		for _, err := range errs {
			codes[types.CodeOf(err)]++
		}
		if codes[types.Success] != 1 || codes[types.DuplicateTable] != len(errs)-1 {
			t.Fatal(errs)
		}
		only(t, Open(store))
	}
}

func TestCancelledCreateLeavesNothing(t *testing.T) {
	r := Open(lake.NewDisk(t.TempDir()))
	ctx, cancel := context.WithCancel(t.Context())
	op, err := r.Create(ctx, definition("ix"), Intent{})
	must(t, err)
	cancel()
	wantCode(t, complete(op, definition("ix")), types.QueryCanceled)
	if left, err := os.ReadDir(r.store.Path("")); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestRollbackRemovesHalfWrittenFiles(t *testing.T) {
	r, ix := withIndex(t)
	killed, err := r.Refresh(t.Context(), ix.ID, Intent{})
	must(t, err)
	half, err := killed.CreateFile(0)
	must(t, err)
	defer half.Abort()
	killed.renew(-time.Second)
	must(t, refresh(t.Context(), r, ix))
	if left, err := os.ReadDir(r.store.Path(dataFolder(ix.ID, killed.began))); !os.IsNotExist(err) {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestSilentWriterIsRolledBackAndCannotCommit(t *testing.T) {
	gone := exec.CommandContext(t.Context(), "true")
	must(t, gone.Run())
	for name, silence := range map[string]func(*entry){
		"lease ran out": func(e *entry) { e.Lease.Expires = e.Time.Add(-time.Second) },
		"process died":  func(e *entry) { e.Process = gone.Process.Pid },
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			r := Open(lake.NewDisk(t.TempDir()))
			sleeper, err := r.Create(ctx, definition("ix"), Intent{})
			must(t, err)
			wantCode(t, create(ctx, r, "ix"), types.DuplicateTable)
			must(t, sleeper.append(ctx, silence))
			must(t, create(ctx, r, "ix"))
			wantCode(t, complete(sleeper, definition("ix")), types.SerializationFailure)

			ix := only(t, r)
			sleeper, err = r.Refresh(ctx, ix.ID, Intent{})
			must(t, err)
			must(t, sleeper.append(ctx, silence))
			must(t, refresh(ctx, r, ix))
			sleeper.renew(time.Hour)
			wantCode(t, context.Cause(sleeper.Context()), types.SerializationFailure)
			sleeper.Abort()
			ix = only(t, r)
			must(t, r.Check(ctx, ix, ix.Files))
		})
	}
}

func TestRenewalKeepsTheIndex(t *testing.T) {
	r, ix := withIndex(t)
	op, err := r.Refresh(t.Context(), ix.ID, Intent{})
	must(t, err)
	op.renew(-time.Second)
	op.renew(time.Hour)
	wantCode(t, refresh(t.Context(), r, ix), types.ObjectInUse)
	must(t, complete(op, ix.Definition))
}

func TestFailedWritesLeaveTheOldVersionOrTheNew(t *testing.T) {
	const writes = 4 // two entries, a data file and a manifest
	for n := int64(1); n <= writes; n++ {
		for _, store := range []*faultyStore{
			{lastFault: n}, {lastFault: n, land: true}, {lastFault: math.MaxInt64}, {lastFault: math.MaxInt64, land: true},
		} {
			r, old := withIndex(t)
			store.Store, store.firstFault = r.store, n
			err := refresh(t.Context(), Open(store), old)
			now := only(t, r)
			must(t, r.Check(t.Context(), now, now.Files))
			if (err == nil) == (now == old) || err != nil && types.CodeOf(err) != types.DiskFull {
				t.Errorf("write %d: error %v, version %d", n, err, now.Version)
			}
			if data, _ := r.store.List(t.Context(), old.ID+"/data"); err != nil && store.lastFault == n && len(data) != 1 {
				t.Errorf("write %d left %v", n, data)
			}
		}
	}
}

func BenchmarkActive(b *testing.B) {
	r, _ := withIndex(b)
	for _, name := range []string{"a", "b", "c"} {
		must(b, create(b.Context(), r, name))
	}
	for b.Loop() {
		_, _, err := r.Active(b.Context())
		must(b, err)
	}
}
