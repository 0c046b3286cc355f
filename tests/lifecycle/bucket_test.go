package lifecycle

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/tests/s3test"
)

// These tests are of what only a bucket has, so they need no -s3.

const lookup = "SELECT v FROM t WHERE k = 7 ORDER BY v"

func onBucket(t *testing.T, cfg server.Config) *fixture {
	return fixtureAt(t, harness.NewPrefix(t, s3test.Start(t, *tools)), cfg)
}

// requests returns those since the last call, sorted, with keys that start from the lake.
func (f *fixture) requests() (all []string) {
	for _, r := range f.Bucket.Proxy.Take() {
		_, key, _ := strings.Cut(r.Key, "/")
		all = append(all, r.Method+" "+key)
	}
	slices.Sort(all)
	return all
}

// costs checks the requests of a query, once the cache has what it reads.
func (f *fixture) costs(sql string, want ...string) {
	f.t.Helper()
	f.ask(sql)
	f.requests()
	f.want(sql, "0", "1")
	if got := f.requests(); !slices.Equal(got, want) {
		f.t.Errorf("%s\nmade the requests %q, want %q", sql, got, want)
	}
}

func TestAStatementMakesTwoRequestsTogether(t *testing.T) {
	f := onBucket(t, byHand)
	f.put("other/0.parquet", "SELECT 1 AS k")
	f.want(create + "; SET dowser.indexes = force" + strings.Repeat("; CREATE INDEX ON other (k)", 5))
	f.costs(lookup, "LIST _indexes/news/", "LIST t/")

	var listings atomic.Int32
	both := make(chan struct{})
	f.Bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if listings.Add(1) == 2 {
			close(both)
		}
		select {
		case <-both:
		case <-time.After(10 * time.Second):
			t.Error("one request waited for the other")
		}
		store.ServeHTTP(w, r)
	})
	f.want(lookup, "0", "1")
}

func TestMaxStalenessSparesBothRequests(t *testing.T) {
	f := onBucket(t, byHand)
	f.want("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location 't', max_staleness '1 hour'); " + create + "; SET dowser.indexes = force")
	f.costs(lookup)
	f.add(2)
	f.uses("0", "1")
	f.want("CALL dowser.refresh_index('ix')")
	f.uses("0", "1", "2")

	// A file that has gone ends the listing's life.
	f.Remove("t/2.parquet")
	f.add(3)
	f.want("CALL dowser.refresh_index('ix', 'quick')")
	f.Remove("t/3.parquet")
	f.uses("0", "1")
}

func TestAQuietServerAsksLessAndLess(t *testing.T) {
	const settle, periods = 50 * time.Millisecond, 60
	f := onBucket(t, server.Config{Settle: settle})
	f.want(create + "; CREATE INDEX second ON t (v); CREATE INDEX third ON t (k)")
	time.Sleep(30 * settle)
	// On a busy machine, the work that follows the commands may last into the first count.
	f.until("under one request in a period", func() bool {
		f.requests()
		began := time.Now()
		time.Sleep(periods * settle)
		// Looking at each index and its table twice in a period would take 26 requests.
		requests := f.requests()
		t.Logf("%d requests in %v: %q", len(requests), time.Since(began), requests)
		return time.Duration(len(requests))*settle <= time.Since(began)
	})
	f.add(2)
	f.await(drift, "0|0")
}

func TestBackgroundWorkHeedsWhatAnotherServerHasJustSet(t *testing.T) {
	const settle = 100 * time.Millisecond
	f := onBucket(t, server.Config{Settle: settle})
	other := f.another(byHand)
	f.want(create)
	// With no marks, news of the change is as late as it can be.
	f.Bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/news/") {
			w.WriteHeader(http.StatusForbidden)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	time.Sleep(2 * settle)
	other.want("ALTER INDEX ix SET (refresh = 'manual')")
	f.add(2)
	time.Sleep(20 * settle)
	other.want("SELECT appended_files FROM dowser.indexes", "1")
}

func TestALocalLakeWithTablesAndIndexesOnABucket(t *testing.T) {
	remote := onBucket(t, byHand)
	bucket := remote.Bucket
	f := fixtureAt(t, harness.NewFolder(t), server.Config{Settle: time.Hour, Indexes: bucket.URL("kept"), Allow: []string{remote.Root + "/t"}})
	f.follows(func() { f.Remove("t/0.parquet"); f.add(2) })
	if f.Files("_indexes") != nil || bucket.Keys("kept/") == nil {
		t.Errorf("the indexes are in %q and %q", f.Files("_indexes"), bucket.Keys("kept/"))
	}
	const declare = "CREATE FOREIGN TABLE far () SERVER lake OPTIONS (location '%s')"
	f.fails(fmt.Sprintf(declare, remote.Root+"/tt"), "42501", "outside")
	f.fails(fmt.Sprintf(declare, bucket.URL("kept")), "42501", "index folder")
	f.want(fmt.Sprintf(declare, remote.Root+"/t") + "; CREATE INDEX far_ix ON far (k) INCLUDE (v)")
	remote.add(5)
	f.Expect("SELECT v FROM far WHERE k = 7 ORDER BY v", []string{"0", "1", "5"}, "using far_ix")
}

func TestABucketThatCannotBeWrittenIsStillRead(t *testing.T) {
	f := onBucket(t, byHand)
	f.want(create)
	for code, fault := range map[string]s3test.Interceptor{
		"42501": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusForbidden) },
		"0A000": func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			r.Header.Del("If-None-Match")
			f.Bucket.Sign(r)
			store.ServeHTTP(w, r)
		},
	} {
		f.Bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if r.Method == http.MethodPut {
				fault(w, r, store)
			} else {
				store.ServeHTTP(w, r)
			}
		})
		before, other := f.Files("_indexes"), f.another(byHand)
		other.fails("CREATE INDEX ON t (v)", code, "_indexes")
		other.fails("DROP INDEX ix", code, "_indexes")
		other.want("SET dowser.indexes = force; "+lookup, "0", "1")
		if after := f.Files("_indexes"); !slices.Equal(after, before) {
			t.Errorf("%s: the indexes went from %q to %q", code, before, after)
		}
	}
}

func TestAServerSaysWhyItCannotStart(t *testing.T) {
	s3test.Start(t, *tools)
	for lake, phrase := range map[string]string{"s3://missing/data": `bucket "missing" does not exist`, "s3://": "s3://bucket/prefix", "gs://lake": "s3://bucket/prefix"} {
		if _, err := server.Start(server.Config{Lake: lake}); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s: got %v, want %q", lake, err, phrase)
		}
	}
}
