package s3test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

// Proxy stands between the code under test and MinIO.
type Proxy struct {
	URL   string
	store http.Handler
	// passing is held by each request on its way through.
	passing sync.RWMutex

	mu        sync.Mutex
	delay     time.Duration
	intercept Interceptor
	requests  []*Request
}

// Interceptor answers a request in MinIO's place. It may ask the store, with that request or another.
type Interceptor func(w http.ResponseWriter, r *http.Request, store http.Handler)

// Request is one that the Proxy has seen.
type Request struct {
	// Method is HTTP's, or LIST. For a listing, Key is the prefix.
	Method, Key, Range string
	// Bytes counts the body of the answer.
	Bytes int64
}

func (r Request) String() string {
	return fmt.Sprintf("%s (%d bytes)", strings.TrimSpace(r.Method+" "+r.Key+" "+r.Range), r.Bytes)
}

func newProxy(t testing.TB, endpoint string) *Proxy {
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}
	store := httputil.NewSingleHostReverseProxy(target) // It keeps the Host header, which is signed.
	store.Transport, store.ErrorLog = transport, log.New(io.Discard, "", 0)
	p := &Proxy{store: store}
	server := httptest.NewServer(p)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close(); transport.CloseIdleConnections() })
	p.URL = server.URL
	return p
}

// Delay adds a time to every request from now on.
func (p *Proxy) Delay(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = d
}

// Intercept has every request from now on answered by intercept, or by MinIO again if that is nil.
func (p *Proxy) Intercept(intercept Interceptor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = intercept
}

// BetweenRequests makes several changes to the bucket seem one, to any single request.
func (p *Proxy) BetweenRequests(change func()) {
	p.passing.Lock()
	defer p.passing.Unlock()
	change()
}

// Take returns the requests since the last call, in the order in which they began.
func (p *Proxy) Take() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := make([]Request, len(p.requests))
	for i, r := range p.requests {
		taken[i] = *r
	}
	p.requests = nil
	return taken
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	seen := &Request{Method: r.Method, Key: key, Range: r.Header.Get("Range")}
	if query := r.URL.Query(); query.Has("list-type") {
		seen.Method, seen.Key = "LIST", query.Get("prefix")
	}
	p.mu.Lock()
	p.requests = append(p.requests, seen)
	delay, intercept := p.delay, p.intercept
	p.mu.Unlock()

	time.Sleep(delay)
	p.passing.RLock()
	defer p.passing.RUnlock()
	if w = (meter{w, p, seen}); intercept != nil {
		intercept(w, r, p.store)
	} else {
		p.store.ServeHTTP(w, r)
	}
}

// meter counts the bytes of an answer before the client can have them.
type meter struct {
	http.ResponseWriter
	proxy   *Proxy
	request *Request
}

func (m meter) Write(data []byte) (int, error) {
	m.proxy.mu.Lock()
	m.request.Bytes += int64(len(data))
	m.proxy.mu.Unlock()
	return m.ResponseWriter.Write(data)
}

func (m meter) Unwrap() http.ResponseWriter { return m.ResponseWriter }
