package s3

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/tests/s3test"
)

func TestStorageClasses(t *testing.T) {
	const largest = 20 << 20
	bucket := s3test.Start(t, *tools)
	classes := bucket.WithClasses()
	classes.ChangeETags()
	classes.LimitCopies(largest)
	store, err := (&Client{largestCopy: largest}).Open(bucket.URL(""))
	if err != nil {
		t.Fatal(err)
	}
	put := func(f fixture, key string, data []byte) lake.Object {
		_, err := store.client.api.PutObject(f.Context(), &s3.PutObjectInput{
			Bucket: &store.bucket, Key: &key, Body: bytes.NewReader(data), Metadata: map[string]string{"team": "sales"}, Tagging: new("cost=a%20b"),
			ContentType: new("application/parquet"), ServerSideEncryption: s3types.ServerSideEncryptionAwsKms, SSEKMSKeyId: new("key-1"),
		})
		f.must(err)
		object, err := store.Stat(f.Context(), key)
		f.must(err)
		return object
	}
	for name, data := range map[string][]byte{"whole": []byte("rows"), "in parts": bytes.Repeat([]byte("0123456"), largest/7+1)} {
		t.Run("a move keeps all but the class, "+name, func(t *testing.T) {
			f, key := fixture{t, store}, name+"/k=a+b %3A é?.parquet"
			before := put(f, key, data)
			after, err := store.Move(t.Context(), before, lake.Infrequent, "token")
			f.must(err)
			head, err := store.head(t.Context(), key)
			f.must(err)
			tags, err := bucket.Client.GetObjectTagging(t.Context(), &s3.GetObjectTaggingInput{Bucket: &store.bucket, Key: &key})
			f.must(err)
			got, err := bucket.Get(key)
			f.must(err)
			if !bytes.Equal(got, data) || after.Stamp == before.Stamp || head.StorageClass != s3test.StandardIA || head.Metadata["team"] != "sales" ||
				aws.ToString(head.ContentType) != "application/parquet" || aws.ToString(head.SSEKMSKeyId) != "key-1" || len(tags.TagSet) != 1 || *tags.TagSet[0].Value != "a b" {
				t.Errorf("%+v became %+v, with %+v and tags %+v", before, after, head, tags.TagSet)
			}
		})
		t.Run("a move never undoes a write, "+name, func(t *testing.T) {
			f, key := fixture{t, store}, name+"/raced"
			before := put(f, key, data)
			defer bucket.Proxy.Intercept(nil)
			bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
				if query := r.URL.Query(); r.Method == http.MethodPut && !query.Has("partNumber") || r.Method == http.MethodPost && query.Has("uploadId") {
					bucket.Put(key, []byte("newer"))
				}
				store.ServeHTTP(w, r)
			})
			_, err := store.Move(t.Context(), before, lake.Archive, "token")
			f.is(err, fs.ErrNotExist)
			uploads, _ := store.uploads(t.Context(), "")
			if got, _ := bucket.Get(key); string(got) != "newer" || !slices.Equal(classes.Of(key), []string{s3test.Standard}) || len(uploads) > 0 {
				t.Errorf("it holds %.20q in %s, with %d uploads left", got, classes.Of(key), len(uploads))
			}
		})
	}
	t.Run("a move whose answer is lost counts", func(t *testing.T) {
		f := fixture{t, store}
		before := put(f, "lost", []byte("rows"))
		var first sync.Once
		defer bucket.Proxy.Intercept(nil)
		bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if r.Method == http.MethodPut {
				first.Do(func() { w.WriteHeader(http.StatusBadGateway); w = httptest.NewRecorder() })
			}
			store.ServeHTTP(w, r)
		})
		after, err := store.Move(t.Context(), before, lake.Cold, "token")
		if f.must(err); after.Storage.Class != lake.Cold {
			t.Errorf("got %+v", after)
		}
	})
	t.Run("a restore begins, ends and expires", func(t *testing.T) {
		f := fixture{t, store}
		object, err := store.Move(t.Context(), put(f, "old/a", []byte("rows")), lake.Archive, "token")
		f.must(err)
		expect := func(want lake.Storage) {
			t.Helper()
			listed, err := store.List(t.Context(), "old")
			f.must(err)
			stated, err := store.Stat(t.Context(), object.Key)
			f.must(err)
			if _, err = store.Open(t.Context(), object.Key); listed[0].Storage != want || stated.Storage != want || errors.Is(err, lake.ErrArchived) != want.Archived() {
				t.Errorf("listed as %+v, stated as %+v and read with %v; want %+v", listed[0].Storage, stated.Storage, err, want)
			}
		}
		var statuses []int
		defer bucket.Proxy.Intercept(nil)
		bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if !strings.Contains(r.URL.RawQuery, "restore") {
				store.ServeHTTP(w, r)
				return
			}
			answer := httptest.NewRecorder()
			store.ServeHTTP(answer, r)
			statuses = append(statuses, answer.Code)
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		})
		restore := func() { f.must(store.Restore(t.Context(), object, lake.Retrieval{Speed: "standard", Days: 2})) }
		expect(lake.Storage{Class: lake.Archive})
		_, err = store.Move(t.Context(), object, lake.Cold, "another")
		f.is(err, lake.ErrArchived)
		restore()
		restore()
		expect(lake.Storage{Class: lake.Archive, Restoring: true})
		classes.Advance(5 * time.Hour)
		expect(lake.Storage{Class: lake.Archive, Restored: true})
		restore()
		classes.Advance(72 * time.Hour)
		expect(lake.Storage{Class: lake.Archive})
		if want := []int{http.StatusAccepted, http.StatusConflict, http.StatusOK}; !slices.Equal(statuses, want) {
			t.Errorf("the store answered %v, want %v", statuses, want)
		}
	})
}
