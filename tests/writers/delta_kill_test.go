//go:build integration

package writers

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	mergedName = "part-dowser-"
	// unmerged counts the files of the first commit, in which deltalake gives a list's elements another name than later.
	unmerged = 4
)

func newKillableStream(t *testing.T, onS3 bool, perCommit int) *deltaStream {
	d := newDeltaStream(t, onS3)
	for range 8 {
		d.append(perCommit)
	}
	d.serve()
	d.sql("CALL dowser.create_rule('tidy', 't', 'compact')")
	d.sql("CALL dowser.create_rule('purge', 't', 'expire', retain => '0', force => true)")
	return d
}

// interrupted runs a rule, during which something must kill the server. It starts another, and returns the table's version.
func (d *deltaStream) interrupted(rule string) int {
	d.t.Helper()
	if steps, err := d.try("CALL dowser.run_rule('" + rule + "')"); err == nil || strings.Contains(err.Error(), "SQLSTATE") {
		d.t.Fatalf("the job was not killed: %q, %v", steps, err)
	}
	d.server.Kill()
	d.serve()
	return len(d.operations()) - 1
}

func (d *deltaStream) named(part string) []string {
	return slices.DeleteFunc(d.site.Files("t"), func(name string) bool { return !strings.Contains(name, part) })
}

// killWhen watches the table's folder, and kills the server as soon as a condition holds.
func (d *deltaStream) killWhen(reached func() bool) {
	process := d.server.Process
	go func() {
		for d.t.Context().Err() == nil && !reached() {
			time.Sleep(time.Millisecond)
		}
		_ = process.Kill()
	}()
}

func TestDeltaJobsKilledOnDisk(t *testing.T) {
	d := newKillableStream(t, false, 20_000)
	sums := func() []string {
		const sql = "SELECT count(DISTINCT id), sum(id), sum(length(v)) FROM t"
		return append(ask[[]string](d.script, "query", d.on(arguments{"sql": sql})), d.sql(sql)...)
	}
	want := sums()
	for _, point := range []struct {
		part  string
		count int
	}{{".pending-", 1}, {mergedName, 1}, {mergedName, 3}} {
		known := len(d.named(point.part))
		d.killWhen(func() bool { return len(d.named(point.part)) >= known+point.count })
		if version, got := d.interrupted("tidy"), sums(); version != 7 || !slices.Equal(got, want) {
			t.Fatalf("killed at %v: version %d has %q instead of %q", point, version, got, want)
		}
	}
	t.Logf("the killed jobs left %d whole files and %d unfinished ones", len(d.named(mergedName)), len(d.named(".pending-")))
	d.sql("CALL dowser.run_rule('tidy')")
	for _, name := range d.site.Files("t") {
		if err := os.Chtimes(filepath.Join(d.site.Root, name), time.Time{}, time.Now().Add(-25*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	d.sql("CALL dowser.run_rule('purge')")
	if files, got := d.dataFiles(), sums(); len(files) != 4+unmerged || len(d.named(".pending-")) > 0 || !slices.Equal(got, want) {
		t.Errorf("in the end the table has %q, and gives %q", d.site.Files("t"), got)
	}
}

// killAt kills the server at its nth request of a kind, before the store has it or before the answer is back.
func (d *deltaStream) killAt(method, part string, nth int32, lands bool) {
	var seen atomic.Int32
	process := d.server.Process
	d.site.Bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method != method || !strings.Contains(r.URL.Path, part) || seen.Add(1) != nth {
			store.ServeHTTP(w, r)
			return
		}
		if lands {
			store.ServeHTTP(httptest.NewRecorder(), r)
		}
		_ = process.Kill()
	})
}

func TestDeltaJobsKilledOnS3(t *testing.T) {
	d := newKillableStream(t, true, 8)
	for _, point := range []struct {
		rule, method, part string
		nth                int32
		lands              bool
		version            int
	}{
		{"tidy", http.MethodPut, mergedName, 2, true, 7},
		{"tidy", http.MethodPut, "_delta_log", 1, false, 7},
		{"tidy", http.MethodPut, "_delta_log", 1, true, 8},
		{"purge", http.MethodDelete, ".parquet", 10, true, 8},
	} {
		d.killAt(point.method, point.part, point.nth, point.lands)
		if d.interrupted(point.rule); d.expectPresent() != point.version {
			t.Fatalf("killed at %v, the table is not at that version", point)
		}
	}
	d.append(8)
	d.sql("CALL dowser.run_rule('tidy')")
	d.sql("CALL dowser.run_rule('purge')")
	if d.expectPresent(); len(d.dataFiles()) != len(d.named(mergedName))+unmerged {
		t.Errorf("small files are left: %q", d.dataFiles())
	}
}
