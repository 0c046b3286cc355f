package console

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

const (
	apiPath  = "/api/v1"
	lakePath = apiPath + "/databases/lake"
)

// site is a lake that is served over HTTP too.
type site struct {
	*harness.Lake
	t        *testing.T
	url      string
	password string
	// succeeded has the operations that have answered without an error.
	succeeded sync.Map
}

func newSite(t *testing.T, cfg server.Config) *site {
	cfg.Settle, cfg.HTTP.Listen = time.Hour, "127.0.0.1:0"
	cfg.HTTP.Patience = cmp.Or(cfg.HTTP.Patience, time.Minute)
	l := harness.NewLakeWith(t, cfg)
	return &site{Lake: l, t: t, url: l.Server.HTTPURL(), password: cfg.Password}
}

// caller is a client with cookies of its own. It holds every exchange to the OpenAPI document.
type caller struct {
	site           *site
	client         *http.Client
	user, password string
}

// as gives no password if user is empty.
func (s *site) as(user string) *caller {
	jar, err := cookiejar.New(nil)
	s.Check(err)
	transport := &http.Transport{}
	s.t.Cleanup(transport.CloseIdleConnections)
	return &caller{site: s, client: &http.Client{Jar: jar, Transport: transport}, user: user, password: s.password}
}

// described is the document, and a router for its operations.
var described = sync.OnceValues(func() (*openapi3.T, *http.ServeMux) {
	doc, err := openapi3.NewLoader().LoadFromFile("../../console/openapi.json")
	if err != nil {
		panic(err)
	}
	mux := http.NewServeMux()
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			mux.Handle(method+" "+path, http.NotFoundHandler())
		}
	}
	return doc, mux
})

type reply struct {
	t      *testing.T
	asked  string
	status int
	header http.Header
	body   string
}

// request takes headers as names and values in turn.
func (c *caller) request(ctx context.Context, method, path, body string, headers ...string) *http.Request {
	request, err := http.NewRequestWithContext(ctx, method, c.site.url+path, strings.NewReader(body))
	c.site.Check(err)
	if c.user != "" {
		request.SetBasicAuth(c.user, c.password)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request
}

func (c *caller) send(method, path, body string, headers ...string) reply {
	t := c.site.t
	t.Helper()
	request := c.request(t.Context(), method, path, body, headers...)
	response, err := c.client.Do(request)
	c.site.Check(err)
	text, err := io.ReadAll(response.Body)
	c.site.Check(cmp.Or(err, response.Body.Close()))
	got := reply{t, fmt.Sprintf("%s %s %.200s %q", method, path, body, headers), response.StatusCode, response.Header, string(text)}
	if err := c.validate(request, body, got); err != nil {
		t.Errorf("%s breaks the document: %.600v\n%.600s", got.asked, err, text)
	}
	return got
}

// validate checks a reply, and the body of a request that was taken.
func (c *caller) validate(request *http.Request, body string, got reply) error {
	doc, mux := described()
	_, pattern := mux.Handler(request)
	method, path, known := strings.Cut(pattern, " ")
	if !known {
		return nil
	}
	item := doc.Paths.Value(path)
	route := &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
	asked := &openapi3filter.RequestValidationInput{Request: request, Route: route}
	if got.status < http.StatusBadRequest {
		c.site.succeeded.Store(pattern, true)
		if route.Operation.Responses.Status(got.status) == nil {
			return fmt.Errorf("the status %d is not listed", got.status)
		}
		if request.Body = io.NopCloser(strings.NewReader(body)); route.Operation.RequestBody != nil {
			if err := openapi3filter.ValidateRequestBody(request.Context(), asked, route.Operation.RequestBody.Value); err != nil {
				return err
			}
		}
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: asked, Status: got.status, Header: got.header, Body: io.NopCloser(bytes.NewBufferString(got.body)),
	})
}

func (c *caller) get(path string, headers ...string) reply {
	c.site.t.Helper()
	return c.send("GET", path, "", headers...)
}

func (c *caller) post(path, body string) reply {
	c.site.t.Helper()
	return c.send("POST", path, body)
}

// at returns the values at a path such as items.0.name, with spaces between them. A * stands for each element.
func (r reply) at(path string) string {
	var root any
	if err := json.Unmarshal([]byte(r.body), &root); err != nil {
		return r.body
	}
	values := []any{root}
	for step := range strings.SplitSeq(path, ".") {
		var next []any
		for _, value := range values {
			list, _ := value.([]any)
			if object, is := value.(map[string]any); is {
				next = append(next, object[step])
			} else if i, err := strconv.Atoi(step); err == nil && i < len(list) {
				next = append(next, list[i])
			} else if step == "*" {
				next = append(next, list...)
			}
		}
		values = next
	}
	return strings.TrimSpace(fmt.Sprintln(values...))
}

// is checks the status, and then paths and their values in turn.
func (r reply) is(status int, pairs ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("%s: got %d, want %d: %.600s", r.asked, r.status, status, r.body)
		return r
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.at(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s: %s is %q, want %q: %.900s", r.asked, pairs[i], got, pairs[i+1], r.body)
		}
	}
	return r
}

func (r reply) fails(status int, code string) reply {
	r.t.Helper()
	return r.is(status, "error.code", code)
}

func asJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// await waits for the one value of a query.
func (s *site) await(sql, want string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		got, err := s.Query(sql)
		if s.Check(err); strings.Join(got, " ") == want {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%s: got %q, want %q", sql, got, want)
		}
	}
}

// writeOrders makes a table that an index on id would help, and a query that says so.
func (s *site) writeOrders() {
	for part, day := range []string{"2026-01-01", "2026-01-02"} {
		s.Write("orders/day="+day+"/a.parquet", fmt.Sprintf("SELECT (i * 7919 %% 100003 * 2 + %d)::int AS id, md5(i::text) AS note FROM range(50000) r(i)", part))
	}
	s.Exec("SELECT note FROM orders WHERE id = 15838")
}
