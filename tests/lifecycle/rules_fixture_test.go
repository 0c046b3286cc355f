package lifecycle

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/deltalog"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/service"
)

// probe is an action that touches no file. It notes its runs, and can be held up or made to fail.
type probe struct {
	shut, broken, unfinished atomic.Bool
	// working counts the runs under way, and overlaps those that met another.
	working, overlaps atomic.Int64

	mu   sync.Mutex
	runs []string
}

// probes are by the folder of their lake.
var probes sync.Map

func init() {
	accept := func(context.Context, action.Target) error { return nil }
	service.Actions = append(service.Actions, errand, action.Action{Name: "probe", ByPartition: true, Check: accept, Run: runProbe})
}

// errand is the probe as an action that no rule may name.
var errand = action.Action{Name: "errand", Once: true, Run: runProbe}

func runProbe(ctx context.Context, r action.Request) ([]action.Step, error) {
	p, _ := probes.Load(filepath.Dir(r.Table.Root))
	return p.(*probe).run(ctx, r)
}

func (p *probe) run(ctx context.Context, r action.Request) ([]action.Step, error) {
	steps := []action.Step{{What: "touch", Files: int64(len(r.Table.Files)), Bytes: 7}}
	if r.DryRun {
		return steps, nil
	}
	if p.working.Add(1) > 1 {
		p.overlaps.Add(1)
	}
	defer p.working.Add(-1)
	r.Progress("at the gate")
	for held := true; held; held = p.shut.Load() {
		if err := r.Held(ctx); err != nil {
			return nil, err
		}
		time.Sleep(5 * time.Millisecond)
	}
	if p.broken.Load() {
		return nil, types.Errorf(types.IOError, "the disk is on fire")
	}
	if p.unfinished.Load() {
		return steps, action.ErrLater
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs = append(p.runs, strings.Join(r.Partitions, " "))
	return steps, nil
}

// done lists the partitions of each run that came to its end.
func (p *probe) done() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Sprintf("%q", p.runs)
}

// ruled is a lake on disk with the Delta table d, whose servers share a catalog.
type ruled struct {
	*fixture
	*probe
	cfg   server.Config
	delta *deltalog.Table
}

func newRuled(t *testing.T, cfg server.Config) *ruled {
	t.Parallel()
	cfg.State = t.TempDir()
	cfg.Catalog = harness.Catalog(t, cfg.State)
	r := &ruled{fixture: &fixture{Lake: harness.NewLakeWith(t, cfg)}, probe: &probe{}, cfg: cfg}
	r.cfg.Lake = r.Root
	r.client = &client{t: t, conn: r.Conn}
	probes.Store(r.Root, r.probe)
	r.delta = deltalog.New(t, filepath.Join(r.Root, "d"), deltalog.Column{Name: "k", Stored: "k", Type: "integer"}, deltalog.Column{Name: "v", Stored: "v", Type: "integer"})
	r.commit(1, 100)
	return r
}

// commit adds files to d, one to a commit. Each has its number for v, and the first values of k.
func (r *ruled) commit(count, rows int) {
	for range count {
		n := len(r.delta.Versions)
		name := fmt.Sprintf("%d.parquet", n)
		r.put("d/"+name, fmt.Sprintf("SELECT range::int AS k, %d AS v FROM range(%d)", n, rows))
		r.delta.Files[name] = deltalog.File{Rows: rows}
		r.delta.Commit()
	}
}

// beside starts another server.
func (r *ruled) beside() *client {
	srv, err := server.Start(r.cfg)
	r.Check(err)
	r.t.Cleanup(func() { r.Check(srv.Close()) })
	return connect(r.t, srv)
}

func (r *ruled) as(role string) *client { return r.clientOf(r.ConnectAs(role)) }

func (r *ruled) clientOf(conn *pgx.Conn) *client { return &client{t: r.t, conn: conn} }

// ran waits for the runs, and then long enough to see any that should not come.
func (r *ruled) ran(partitions ...string) {
	r.t.Helper()
	want := fmt.Sprintf("%q", partitions)
	for deadline := time.Now().Add(20 * time.Second); r.done() != want && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	if time.Sleep(3 * eager.Settle); r.done() != want {
		r.t.Fatalf("runs %s, want %s\nrules: %q\njobs: %q", r.done(), want, r.ask("TABLE dowser.rules"), r.ask("TABLE dowser.jobs"))
	}
}
