//go:build integration

package remote

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/s3test"
)

func tierAll(table, class string) []string {
	return []string{
		fmt.Sprintf("CALL dowser.create_rule('%s', '%[1]s', 'tier', class => '%s', filter => 'true')", table, class),
		fmt.Sprintf("CALL dowser.run_rule('%s')", table),
	}
}

// Only their members' columns tell these folders' kinds.
func TestArchivingLeavesTablesAndSchemasWhatTheyWere(t *testing.T) {
	f, _ := newTieredFixture(t)
	for i, region := range []string{"eu", "us"} {
		f.write("orders/"+region+"/a.parquet", orders(i*10, i*10+10), 2048)
		f.bucket.Put("data/visits/"+region+"/a.csv", []byte("id,page\n1,home\n"))
	}
	f.bucket.Put("data/shop/people.csv", []byte("id,name\n1,ann\n"))
	f.bucket.Put("data/shop/prices.csv", []byte("item,price\nnail,2\n"))
	r := f.serve(server.Config{})
	for _, table := range []string{"orders", "visits", "shop.people"} {
		r.Exec(tierAll(table, "archive")...)
	}
	for _, r := range []remote{r, f.serve(server.Config{})} {
		r.gives("SELECT schema_name, name, rows FROM dowser.tables ORDER BY 1, 2", "public|orders|20", "public|visits|2", "shop|people|1", "shop|prices|1")
	}
}

func TestArchivedFilesAreNotLookedInto(t *testing.T) {
	f, _ := newTieredFixture(t)
	for i, day := range []string{firstDay, "day=2020-01-02"} {
		f.write("scratch/a.parquet", orders(i*10, i*10+10), 2048)
		data, err := f.bucket.Get("data/scratch/a.parquet")
		f.local.Check(err)
		f.bucket.Put("data/orders/"+day+"/rows", data)
	}
	f.remove("scratch/a.parquet")
	r := f.serve(server.Config{})
	const written = "SELECT last_modified FROM dowser.profile WHERE partition = '" + firstDay + "'"
	before, err := r.Query(written)
	r.Check(err)
	time.Sleep(time.Second) // A listing may tell no finer times.
	r.Exec(archiveFirst, "CALL dowser.run_rule('old')")

	f.bucket.Proxy.Take()
	r = f.serve(server.Config{})
	r.gives(written, before...)
	r.gives("SELECT count(*) FROM orders", "20")
	r.refused("SELECT max(note) FROM orders", firstDay)
	if found, err := r.Query("CALL dowser.discover('orders', schema => 'again', dry_run => true)"); !strings.Contains(fmt.Sprint(found), "added|column") {
		t.Errorf("discovery gave %q, %v", found, err)
	}
	for _, request := range f.bucket.Proxy.Take() {
		if strings.HasSuffix(request.Key, firstDay+"/rows") {
			t.Errorf("an archived file was asked for: %v", request)
		}
	}
}

// The copy keeps its ETag, and its job dies before it has recorded that.
func TestTokenOfAKilledJobLapses(t *testing.T) {
	f := newFixture(t)
	f.bucket.WithClasses()
	const path = "orders/part-0.parquet"
	size := f.write(path, "SELECT 1::BIGINT AS id", 2048)
	r := f.serve(server.Config{})
	rule := tierAll("orders", "infrequent")
	r.Exec("CREATE INDEX ON orders (id)", rule[0])
	var copied atomic.Bool
	f.bucket.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, store http.Handler) {
		if copied.Load() {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			return
		}
		copied.Store(req.Header.Get("X-Amz-Copy-Source") != "")
		store.ServeHTTP(w, req)
	})
	if _, err := r.Query(rule[1]); err == nil {
		t.Fatal("the job was not interrupted")
	}
	f.bucket.Proxy.Intercept(nil)
	r.does(rule[1])

	bucket, key := new(s3test.BucketName), new("data/"+path)
	head, err := f.bucket.Client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: key})
	r.Check(err)
	if f.write(path, "SELECT 7::BIGINT AS id", 2048) != size || len(head.Metadata) == 0 {
		t.Fatal("the sizes differ, or the copy has no token")
	}
	data, err := os.ReadFile(filepath.Join(f.local.Root, path))
	r.Check(err)
	_, err = f.bucket.Client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: key, Body: bytes.NewReader(data), Metadata: head.Metadata})
	r.Check(err)
	f.serve(server.Config{}).gives(drift, "1|1")
}
