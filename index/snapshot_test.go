package index

import (
	"reflect"
	"testing"

	"github.com/dowser/dowser/lake"
)

func TestDriftComparesSetsOfFiles(t *testing.T) {
	kept, old, overwritten := lake.Identity{Path: "a"}, lake.Identity{Path: "b", Stamp: "1"}, lake.Identity{Path: "b", Stamp: "2"}
	ix := &Snapshot{Sources: []Source{{ID: 0, Identity: kept}, {ID: 1, Identity: old}}}
	changed := &lake.Snapshot{Files: []*lake.File{{Identity: kept}, {Identity: overwritten}}}
	if got, want := ix.Drift(changed), (Drift{Matched: map[int32]*lake.File{0: changed.Files[0]}, Appended: changed.Files[1:], Deleted: ix.Sources[1:], Excluded: Exclusion{Sources: []int32{1}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := ix.Drift(&lake.Snapshot{Files: []*lake.File{{Identity: kept}, {Identity: old}}}); !got.IsEmpty() {
		t.Errorf("an unchanged table drifted by %+v", got)
	}
}

func TestFileOfADeadSourceComesBackAsAppended(t *testing.T) {
	file := lake.Identity{Path: "a"}
	table := &lake.Snapshot{Files: []*lake.File{{Identity: file}}}
	ix := &Snapshot{Sources: []Source{{ID: 4, Identity: file, Dead: true}}}
	if got, want := ix.Drift(table), (Drift{Matched: map[int32]*lake.File{}, Appended: table.Files, Excluded: Exclusion{Sources: []int32{4}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	ix = &Snapshot{Sources: append(ix.Sources, Source{ID: 5, Identity: file})}
	if got, want := ix.Drift(table), (Drift{Matched: map[int32]*lake.File{5: table.Files[0]}, Excluded: Exclusion{Sources: []int32{4}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("once it is read again: got %+v, want %+v", got, want)
	}
}
