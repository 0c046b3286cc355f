package lifecycle

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPurgeEndsCursorsWhateverTheStaleness(t *testing.T) {
	f := newFixture(t, byHand)
	f.want("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location 't', max_staleness '1 hour'); " + create)
	reader := connect(t, f.Server)
	reader.want("BEGIN; DECLARE c CURSOR FOR "+lookup+"; FETCH 1 FROM c", "0")
	f.Remove("t/1.parquet")
	f.want("CALL dowser.purge_index('ix')")
	reader.fails("FETCH ALL FROM c", "72000", "purged")
}

func TestAPurgeOfADeclaredTableWhoseDataHasAllGone(t *testing.T) {
	for _, c := range []struct {
		name, location string
		erase          func(*fixture)
	}{
		{"file removed", "u/0.csv", func(f *fixture) { f.Remove("u/0.csv") }},
		{"file emptied", "u/0.csv", func(f *fixture) { f.Put("u/0.csv", nil) }},
		{"folder emptied", "u", func(f *fixture) { f.Remove("u/0.csv") }},
		{"folder removed", "u", func(f *fixture) {
			if f.Remove("u/0.csv"); f.Bucket == nil {
				f.Check(os.Remove(filepath.Join(f.Root, "u")))
			}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, byHand)
			f.Put("u/0.csv", []byte("k,v\n7,secret\n"))
			f.want("CREATE FOREIGN TABLE u () SERVER lake OPTIONS (location '" + c.location + "'); CREATE INDEX ix ON u (k) INCLUDE (v)")
			if len(f.dataFiles()) == 0 {
				t.Fatal("the index has no file")
			}
			c.erase(f)
			f.fails("TABLE u", "58P01", "location")
			if f.want("CALL dowser.purge_index('ix')"); len(f.dataFiles()) > 0 {
				t.Errorf("the index still has %q", f.dataFiles())
			}
		})
	}
}
