package s3test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Amazon's names of the storage classes.
const (
	Standard    = "STANDARD"
	StandardIA  = "STANDARD_IA"
	Glacier     = "GLACIER"
	DeepArchive = "DEEP_ARCHIVE"
)

const classHeader, encryptionHeaders = "X-Amz-Storage-Class", "X-Amz-Server-Side-Encryption"

// Classes adds storage classes to MinIO, as Amazon's API reference describes them.
//
//	code under test ─▶ Proxy ─▶ Classes ─▶ MinIO
//
// MinIO has the bytes, metadata and tags. Classes has each object's class, encryption and restore, on a clock of its own.
type Classes struct {
	bucket *Bucket
	store  http.Handler

	// mu is held throughout each request, so that a condition still holds when the write is made.
	mu  sync.Mutex
	now time.Time
	// objects are by key, and uploads by ID.
	objects, uploads map[string]*keeping
	// largestCopy bounds the source of a CopyObject.
	largestCopy int64
	newETags    bool
}

// keeping is how one version of an object is kept.
type keeping struct {
	etag, class string
	encryption  http.Header
	// ready and expires bound the life of a restored copy.
	ready, expires time.Time
}

// WithClasses gives the bucket storage classes. It must be called before the first request to the Proxy.
func (b *Bucket) WithClasses() *Classes {
	c := &Classes{bucket: b, store: b.Proxy.store, now: time.Now().UTC(), objects: map[string]*keeping{}, uploads: map[string]*keeping{}, largestCopy: 5 << 30}
	b.Proxy.store = c
	return c
}

func (c *Classes) with(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// Advance moves the clock by which restores end and their copies expire.
func (c *Classes) Advance(d time.Duration) { c.with(func() { c.now = c.now.Add(d) }) }

// ChangeETags has each copy get another ETag than its source, as under SSE-KMS.
func (c *Classes) ChangeETags() { c.with(func() { c.newETags = true }) }

// LimitCopies lowers the 5 GB above which an object must be copied in parts.
func (c *Classes) LimitCopies(bytes int64) { c.with(func() { c.largestCopy = bytes }) }

// Transition does what a bucket's lifecycle does to the objects with a prefix: their ETags and times stay.
func (c *Classes) Transition(prefix, class string) {
	c.with(func() {
		for _, key := range c.bucket.Keys(prefix) {
			k, _ := c.find(key)
			k.class, c.objects[key] = class, k
		}
	})
}

// Of returns the classes of the objects with a prefix, sorted and each once.
func (c *Classes) Of(prefix string) (classes []string) {
	c.with(func() {
		for _, key := range c.bucket.Keys(prefix) {
			k, _ := c.find(key)
			classes = append(classes, k.class)
		}
	})
	slices.Sort(classes)
	return slices.Compact(classes)
}

// find returns how the present object of a key is kept, or nil.
func (c *Classes) find(key string) (*keeping, *s3.HeadObjectOutput) {
	head, err := c.bucket.Client.HeadObject(c.bucket.t.Context(), &s3.HeadObjectInput{Bucket: new(BucketName), Key: &key})
	if err != nil {
		return nil, nil
	}
	return c.at(key, *head.ETag), head
}

func (c *Classes) at(key, etag string) *keeping {
	if k := c.objects[key]; k != nil && k.etag == etag {
		return k
	}
	return &keeping{etag: etag, class: Standard}
}

func (k *keeping) inArchive() bool { return k.class == Glacier || k.class == DeepArchive }

func (c *Classes) restoring(k *keeping) bool { return c.now.Before(k.ready) }

func (c *Classes) restored(k *keeping) bool { return !c.restoring(k) && c.now.Before(k.expires) }

func (c *Classes) unreadable(k *keeping) bool { return k.inArchive() && !c.restored(k) }

// failure is an error as S3 sends it.
type failure struct {
	XMLName       xml.Name `xml:"Error"`
	Code, Message string
	status        int
}

func fail(status int, code, message string) *failure {
	return &failure{Code: code, Message: message, status: status}
}

var (
	noSuchKey   = fail(http.StatusNotFound, "NoSuchKey", "no such key")
	wrongState  = fail(http.StatusForbidden, "InvalidObjectState", "the object's storage class does not allow this")
	conditioned = fail(http.StatusPreconditionFailed, "PreconditionFailed", "a condition does not hold")
)

func (c *Classes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Header.Del("Expect") // The recorder would take 100 Continue for the answer.
	answer := httptest.NewRecorder()
	var failed *failure
	c.with(func() { failed = c.serve(answer, r) })
	if failed != nil {
		w.WriteHeader(failed.status)
		_ = xml.NewEncoder(w).Encode(failed) // The client may have left.
		return
	}
	maps.Copy(w.Header(), answer.Header())
	if r.Method != http.MethodHead {
		w.Header().Set("Content-Length", strconv.Itoa(answer.Body.Len()))
	}
	w.WriteHeader(answer.Code)
	_, _ = io.Copy(w, answer.Body)
}

func (c *Classes) serve(w *httptest.ResponseRecorder, r *http.Request) *failure {
	_, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch query := r.URL.Query(); {
	case query.Has("list-type"):
		c.list(w, r)
	case query.Has("restore"):
		return c.restore(w, r, key)
	case key == "" || query.Has("tagging") || r.Method == http.MethodDelete || r.Method == http.MethodGet && query.Has("uploadId"):
		c.store.ServeHTTP(w, r)
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		return c.read(w, r, key)
	default:
		return c.write(w, r, key)
	}
	return nil
}

var (
	listedObject = regexp.MustCompile(`<Contents>.*?</Contents>`)
	listedClass  = regexp.MustCompile(`<StorageClass>.*?</StorageClass>`)
)

// list tells of restores only when it is asked to.
func (c *Classes) list(w *httptest.ResponseRecorder, r *http.Request) {
	withRestores := strings.Contains(r.Header.Get("X-Amz-Optional-Object-Attributes"), "RestoreStatus")
	c.store.ServeHTTP(w, r)
	w.Body = bytes.NewBuffer(listedObject.ReplaceAllFunc(w.Body.Bytes(), func(element []byte) []byte {
		var o struct{ Key, ETag string }
		_ = xml.Unmarshal(element, &o) // MinIO wrote it.
		if r.URL.Query().Get("encoding-type") == "url" {
			o.Key, _ = url.QueryUnescape(o.Key)
		}
		k := c.at(o.Key, o.ETag)
		told := "<StorageClass>" + k.class + "</StorageClass>"
		if withRestores && c.restoring(k) {
			told += "<RestoreStatus><IsRestoreInProgress>true</IsRestoreInProgress></RestoreStatus>"
		} else if withRestores && c.restored(k) {
			told += "<RestoreStatus><IsRestoreInProgress>false</IsRestoreInProgress><RestoreExpiryDate>" + k.expires.Format(time.RFC3339) + "</RestoreExpiryDate></RestoreStatus>"
		}
		return listedClass.ReplaceAllLiteral(element, []byte(told))
	}))
}

// read answers HEAD for any object, and GET for one that is readable.
func (c *Classes) read(w *httptest.ResponseRecorder, r *http.Request, key string) *failure {
	if c.store.ServeHTTP(w, r); w.Code >= http.StatusMultipleChoices {
		return nil
	}
	k := c.at(key, w.Header().Get("ETag"))
	if r.Method == http.MethodGet && c.unreadable(k) {
		return wrongState
	}
	if maps.Copy(w.Header(), k.encryption); k.class != Standard {
		w.Header().Set(classHeader, k.class)
	}
	if c.restoring(k) {
		w.Header().Set("X-Amz-Restore", `ongoing-request="true"`)
	} else if c.restored(k) {
		w.Header().Set("X-Amz-Restore", fmt.Sprintf(`ongoing-request="false", expiry-date="%s"`, k.expires.Format(http.TimeFormat)))
	}
	return nil
}

// restoreTimes are the longest that Amazon calls typical.
var restoreTimes = map[[2]string]time.Duration{
	{Glacier, "Expedited"}: 5 * time.Minute, {Glacier, "Standard"}: 5 * time.Hour, {Glacier, "Bulk"}: 12 * time.Hour,
	{DeepArchive, "Standard"}: 12 * time.Hour, {DeepArchive, "Bulk"}: 48 * time.Hour,
}

func (c *Classes) restore(w http.ResponseWriter, r *http.Request, key string) *failure {
	asked := struct {
		Days int
		Tier string `xml:"GlacierJobParameters>Tier"`
	}{Tier: "Standard"}
	if xml.NewDecoder(r.Body).Decode(&asked) != nil || asked.Days < 1 {
		return fail(http.StatusBadRequest, "MalformedXML", "a restore needs a number of days")
	}
	k, _ := c.find(key)
	if k == nil {
		return noSuchKey
	}
	switch takes, offered := restoreTimes[[2]string{k.class, asked.Tier}]; {
	case !k.inArchive():
		return wrongState
	case !offered:
		return fail(http.StatusBadRequest, "InvalidArgument", "the class has no such tier")
	case c.restoring(k):
		return fail(http.StatusConflict, "RestoreAlreadyInProgress", "a restore is in progress")
	case c.restored(k):
		k.ready = c.now
	default:
		k.ready = c.now.Add(takes)
		w.WriteHeader(http.StatusAccepted)
	}
	k.expires = k.ready.AddDate(0, 0, asked.Days+1).Truncate(24 * time.Hour) // It lasts until the next midnight in UTC.
	return nil
}
