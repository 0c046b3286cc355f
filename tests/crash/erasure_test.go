//go:build integration

package crash

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/tests/harness"
)

type person struct {
	ID    int64  `parquet:"id"`
	Email string `parquet:"email"`
}

// erased has the highest value of each column, so manifests and footers hold both as bounds.
var erased = person{ID: 8_765_432_109_876_543, Email: "zora.quill@example.org"}

// holds reports whether some bytes have a value of the erased person, as text or as Parquet stores it.
func holds(data []byte) bool {
	return bytes.Contains(data, []byte(erased.Email)) || bytes.Contains(data, strconv.AppendInt(nil, erased.ID, 10)) ||
		bytes.Contains(data, binary.LittleEndian.AppendUint64(nil, uint64(erased.ID)))
}

// decode returns every value of a Parquet file.
func decode(data []byte) ([]byte, error) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	var values []byte
	reader, rows := parquet.NewReader(file), make([]parquet.Row, 256)
	for err == nil {
		var n int
		n, err = reader.ReadRows(rows)
		for _, value := range slices.Concat(rows[:n]...) {
			values = value.AppendBytes(values)
		}
	}
	if errors.Is(err, io.EOF) {
		err = reader.Close()
	}
	return values, err
}

// traces lists the files that hold the erased person. Half a Parquet file counts, since it cannot be cleared.
func traces(folders ...string) (raw, decoded []string) {
	for _, folder := range folders {
		for _, path := range filesUnder(folder) {
			data := must(os.ReadFile(path))
			if holds(data) {
				raw = append(raw, path)
			}
			if bytes.HasPrefix(data, []byte("PAR1")) {
				if values, err := decode(data); err != nil || holds(values) {
					decoded = append(decoded, path)
				}
			}
		}
	}
	return raw, decoded
}

func writePeople(lake *harness.Site, file int, extra ...person) {
	people := extra
	for i := range 1000 {
		id := int64(file*1000 + i)
		people = append(people, person{ID: id, Email: fmt.Sprintf("user%d@example.org", id)})
	}
	var data bytes.Buffer
	must(0, parquet.Write(&data, people))
	lake.Put(fmt.Sprintf("people/%d.parquet", file), data.Bytes())
}

func rewritePeople(lake *harness.Site) { writePeople(lake, 1) }

func removePeople(lake *harness.Site) {
	if lake.Bucket == nil {
		must(0, os.RemoveAll(lake.Local("people")))
	}
	for _, path := range lake.Files("people") {
		lake.Remove(path)
	}
}

func TestPurgeLeavesNoTrace(t *testing.T) {
	for name, c := range map[string]struct {
		erase func(lake *harness.Site)
		// then is run between the erasure and the purge.
		then string
		// left is the count of people afterwards, if there is still a table.
		left string
	}{
		"a file rewritten":        {rewritePeople, "", "3000\n"},
		"a file removed":          {func(lake *harness.Site) { lake.Remove("people/1.parquet") }, "", "2000\n"},
		"after a quick refresh":   {rewritePeople, callIn("quick", "refresh", "by_email"), "3000\n"},
		"after a full refresh":    {rewritePeople, "REINDEX TABLE people", "3000\n"},
		"the whole table removed": {removePeople, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if !*onS3 { // The AWS settings are the whole process's.
				t.Parallel()
			}
			lake, state := harness.NewSite(t, *onS3, *tools), t.TempDir()
			serve := func() *harness.Process { return harness.Serve(t, lake.Root, "--state", state, "--settle", "1h") }
			user := newClient(t, serve().Connect())
			living := must(filepath.Glob(filepath.Join(state, ".dowser-spill-*")))
			leaveTraces(user, serve, lake)
			// A build this small sorts in memory, so this stands for what a large one spills.
			killed := without(must(filepath.Glob(filepath.Join(state, ".dowser-spill-*"))), living)
			must(0, os.WriteFile(filepath.Join(killed[0], "sort.tmp"), []byte(erased.Email), 0o600))

			c.erase(lake)
			user.exec(c.then)
			raw, decoded := traces(lake.Local(indexesPath), state)
			if !slices.ContainsFunc(raw, isManifest) || len(decoded) < 6 {
				t.Fatalf("before the purge, the search finds only %q and %q", raw, decoded)
			}
			for name := range strings.FieldsSeq(user.exec("SELECT DISTINCT name FROM dowser.indexes")) {
				user.exec(call("purge", name))
			}
			if raw, decoded := traces(lake.Local(indexesPath), state); len(raw)+len(decoded) > 0 {
				t.Errorf("after the purge, the value is raw in %q, and encoded in %q", raw, decoded)
			}
			if c.left == "" {
				return
			}
			user.exec(call("restore", "dropped"))
			for _, name := range []string{"by_email", "by_id", "dropped"} {
				user.exec(call("verify", name))
			}
			for _, sql := range []string{"SELECT count(id) FROM people WHERE email > ''", "SELECT count(email) FROM people WHERE id >= 0"} {
				if got, plan := user.exec(sql), user.exec("EXPLAIN "+sql); got != c.left || !strings.Contains(plan, "Index Scan") {
					t.Errorf("%s gave %sby the plan\n%s", sql, got, plan)
				}
			}
		})
	}
}

// leaveTraces puts the erased person in current and old versions, in dropped indexes, and in what killed builds left.
func leaveTraces(user client, serve func() *harness.Process, lake *harness.Site) {
	const byEmail = " ON people (email) INCLUDE (id) WITH (buckets = 2, refresh = 'manual');"
	writePeople(lake, 0)
	writePeople(lake, 1, erased)
	user.exec("CREATE INDEX by_email" + byEmail + "DROP INDEX by_email; CREATE INDEX by_email" + byEmail)
	user.exec("CREATE INDEX dropped" + byEmail + "DROP INDEX dropped")
	user.exec("CREATE INDEX by_id ON people (id) INCLUDE (email) WITH (buckets = 2, refresh = 'manual')")
	writePeople(lake, 2)
	user.exec(call("refresh", "by_id"))
	user.exec(callIn("full", "optimize", "by_id"))
	user.exec(fmt.Sprintf("SELECT id FROM people WHERE email = '%s'", erased.Email))

	// Both servers start first, lest one clear away what the other left.
	victims := []*harness.Process{serve(), serve()}
	for i, sql := range []string{"CREATE INDEX unborn" + byEmail, "REINDEX INDEX by_id"} {
		p, known := victims[i], lake.Files(indexesPath)
		victim := newClient(user.t, p.Connect())
		undo := func() {
			if victim.state("unborn") != "" {
				victim.exec("DROP INDEX unborn")
			}
			known = lake.Files(indexesPath)
		}
		// A manifest comes last, and its build may have committed.
		caught := func() bool {
			written := without(lake.Files(indexesPath), known)
			return slices.ContainsFunc(written, func(path string) bool { return holds(lake.Get(path)) }) && !slices.ContainsFunc(written, isManifest)
		}
		freezeAmid(p, victim, sql, caught, undo)
		p.Kill()
	}
}

func isManifest(path string) bool { return strings.Contains(path, "/manifests/") }
