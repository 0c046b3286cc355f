package iceberg

import (
	"slices"
	"testing"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

func atMillis(millis int64) format.At { return format.At{Time: time.UnixMilli(millis)} }

func TestTimeTravel(t *testing.T) {
	f := newFixture(t, "1 old int")
	first := data(f, 1, key{1})
	f.commit(first)
	f.evolve("1 newer int")
	f.commit(first, data(f, 2, key{2}))
	f.makeCurrent(1, 2500)
	f.commit(first, data(f, 3, key{3}))
	f.evolve("1 newest int")
	f.meta["refs"] = object{
		"audit": object{"snapshot-id": 1, "type": "branch"}, "release": object{"snapshot-id": 1, "type": "tag"},
		"2": object{"snapshot-id": 3, "type": "tag"}, "2026": object{"snapshot-id": 2, "type": "tag"},
	}
	f.save()
	for at, want := range map[format.At]string{
		{}: "3 newest", {Version: "main"}: "3 newest", {Version: "3"}: "3 newer", {Version: "1"}: "1 old",
		{Version: "audit"}: "1 newest", {Version: "release"}: "1 old", {Version: "2"}: "2 newer", {Version: "2026"}: "2 newer",
		atMillis(1000): "1 old", {Time: time.UnixMicro(1_999_999)}: "1 old", atMillis(2499): "2 newer",
		atMillis(2500): "1 old", atMillis(2999): "1 old", atMillis(9000): "3 newer",
	} {
		if version := f.read(at); version.Name+" "+version.Columns[0].Name != want {
			t.Errorf("%+v is snapshot %s with column %s, want %s", at, version.Name, version.Columns[0].Name, want)
		}
	}
	if got := f.read(atMillis(2500)); len(got.Files) != 1 || got.Committed.UnixMilli() != 1000 {
		t.Errorf("after the rollback the table is %+v", got)
	}
	f.wantError(atMillis(999), types.SnapshotTooOld, "no snapshot as old as 1970-01-01 00:00:00.999+00")
	f.wantError(format.At{Version: "4"}, types.UndefinedObject, `no snapshot, branch or tag "4"`)
}

func TestATimeAmongExpiredSnapshotsIsRefused(t *testing.T) {
	for name, expire := range map[string]func(f *fixture){
		"the log keeps its entry": func(*fixture) {},
		"the log is closed up":    func(f *fixture) { f.history = slices.Delete(f.history, 1, 2) },
		"the child forgets its parent": func(f *fixture) {
			f.history = slices.Delete(f.history, 1, 2)
			delete(f.snapshots[1], "parent-snapshot-id")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "1 k int")
			for range 3 {
				f.commit()
			}
			f.snapshots = slices.Delete(f.snapshots, 1, 2)
			expire(f)
			f.save()
			f.wantError(atMillis(2500), types.SnapshotTooOld, "may have expired")
			if first, last := f.read(atMillis(1000)).Name, f.read(atMillis(3000)).Name; first != "1" || last != "3" {
				t.Errorf("the snapshots on either side are %s and %s", first, last)
			}
		})
	}
}

func TestALogMayLeaveOutTheStepsOfATransaction(t *testing.T) {
	f := newFixture(t, "1 k int")
	for range 3 {
		f.commit()
	}
	f.history = slices.Delete(f.history, 1, 2)
	delete(f.commit(), "parent-snapshot-id") // As when a table is replaced.
	f.save()
	if first, third := f.read(atMillis(2500)).Name, f.read(atMillis(3500)).Name; first != "1" || third != "3" {
		t.Errorf("got snapshots %s and %s, want 1 and 3", first, third)
	}
}
