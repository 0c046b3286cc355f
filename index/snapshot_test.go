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
	if got, want := ix.Drift(changed), (Drift{Appended: changed.Files[1:], Deleted: ix.Sources[1:], Excluded: []int32{1}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := ix.Drift(&lake.Snapshot{Files: []*lake.File{{Identity: kept}, {Identity: old}}}); len(got.Appended)+len(got.Deleted) > 0 {
		t.Errorf("an unchanged table drifted by %+v", got)
	}
}
