package console

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/console"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

const (
	endlessQuestion = `{"sql": "SELECT pg_sleep(600)", "analyze": true}`
	httpSessions    = "SELECT state FROM pg_stat_activity WHERE application_name = 'dowser http'"
)

func TestRequestsTakeTurnsAndEndWithTheirClients(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{HTTP: server.HTTP{Limits: console.Limits{Requests: 1, Patience: 100 * time.Millisecond}}})
	c := s.as("")
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	endless := c.request(ctx, "POST", lakePath+"/explain", endlessQuestion)
	go func() {
		if response, err := c.client.Do(endless); err == nil {
			_ = response.Body.Close()
		}
	}()
	s.await(httpSessions, "active")
	c.get(lakePath+"/tables").fails(503, "53300")
	c.get("/healthz").is(200)
	leave()
	s.await(httpSessions, "")
	c.get(lakePath + "/tables").is(200)
}

func TestRequestsRunOutOfTime(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{HTTP: server.HTTP{Limits: console.Limits{Timeout: 50 * time.Millisecond}}})
	s.as("").post(lakePath+"/explain", endlessQuestion).is(504, "error.code", "57014", "error.message", "the request took longer than 50ms")
	s.await(httpSessions, "")
}

// gatedStore holds back an index's data files until open is closed.
type gatedStore struct {
	lake.Store
	open chan struct{}
}

func (g gatedStore) Create(ctx context.Context, key string) (lake.Writer, error) {
	if strings.HasSuffix(key, ".parquet") {
		select {
		case <-g.open:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return g.Store.Create(ctx, key)
}

func TestBuildsOutliveTheirRequests(t *testing.T) {
	t.Parallel()
	open := make(chan struct{})
	s := newSite(t, server.Config{
		Password: harness.Password, HTTP: server.HTTP{Limits: console.Limits{Requests: 1, Patience: 100 * time.Millisecond}},
		WrapStore: func(store lake.Store) lake.Store { return gatedStore{store, open} },
	})
	s.writeOrders()
	s.AddUsers("ann")
	c := s.as("dowser")
	accept := `{"ddl": ` + asJSON(c.get(lakePath+"/advice").is(200).at("items.0.ddl")) + `}`

	task := c.post(lakePath+"/advice/accept", accept).is(202, "state", "running").header.Get("Location")
	c.post(lakePath+"/indexes/public/any/refresh", `{}`).fails(503, "53300")
	s.as("ann").send("DELETE", task, "").fails(404, "42704")
	c.send("DELETE", task, "").is(200, "state", "failed", "error.code", "57014")

	task = c.post(lakePath+"/advice/accept", accept).is(202).header.Get("Location")
	c.client.CloseIdleConnections()
	close(open)
	s.await("SELECT state FROM dowser.indexes", "ACTIVE")
	s.await(httpSessions, "")
	c.send("DELETE", task, "").is(200, "state", "done", "error", "<nil>")
}
