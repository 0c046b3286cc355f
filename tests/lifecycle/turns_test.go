package lifecycle

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/server"
)

const jobStates = "SELECT state FROM dowser.jobs ORDER BY id"

func TestJobsTakeTurnsAcrossServers(t *testing.T) {
	r := newRuled(t, server.Config{Settle: time.Hour, Lease: 2 * time.Second})
	r.add(0)
	r.want("CREATE FOREIGN TABLE alias () SERVER lake OPTIONS (location 'd', format 'delta')")
	r.want("CALL dowser.create_rule('r', 'd', 'probe'); CALL dowser.create_rule('s', 'alias', 'probe')")
	here, there, third := r.clientOf(r.Connect()), r.beside(), r.clientOf(r.Connect())
	r.shut.Store(true)
	first := there.start("CALL dowser.run_rule('r')")
	r.await("SELECT state, progress FROM dowser.jobs", "running|at the gate")
	second := here.start("CALL dowser.run_rule('s')")
	r.await(jobStates, "running", "waiting")
	last := third.start("CALL dowser.run_rule('r')")
	r.await(jobStates, "running", "waiting", "waiting")
	r.want("CALL dowser.run_rule('r', dry_run => true)", "|touch|1|7|")

	r.want("CALL dowser.cancel_job(" + r.ask("SELECT min(id) FROM dowser.jobs")[0] + ")")
	r.await(jobStates, "canceled", "running", "waiting", "done")
	r.want("CALL dowser.drop_rule('s')")
	r.await(jobStates, "canceled", "canceled", "running", "done")
	r.shut.Store(false)
	for want, got := range map[string]string{"57014 the job was canceled": first(), `57014 rule "s" was changed or dropped`: second(), "|touch|": last()} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if r.ran(""); r.overlaps.Load() > 0 {
		t.Error("two jobs had the table at once")
	}
}

// holderVariable has the configuration of a server whose probe never ends.
const holderVariable = "DOWSER_TEST_HOLDER"

type holderConfig struct{ Lake, State, Catalog string }

// holder starts such a server in a process of its own, which is this test's.
func (r *ruled) holder() *os.Process {
	cfg, err := json.Marshal(holderConfig{r.Root, r.cfg.State, r.cfg.Catalog})
	r.Check(err)
	cmd := exec.Command(os.Args[0], "-test.run=^"+r.t.Name()+"$")
	cmd.Env = append(os.Environ(), holderVariable+"="+string(cfg))
	_, err = cmd.StdinPipe()
	r.Check(err)
	r.Check(cmd.Start())
	r.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd.Process
}

// serveAsHolder lasts as long as the test that started it.
func serveAsHolder(t *testing.T, cfg holderConfig) {
	p := &probe{}
	p.shut.Store(true)
	probes.Store(cfg.Lake, p)
	if _, err := server.Start(server.Config{Lake: cfg.Lake, State: cfg.State, Catalog: cfg.Catalog, Settle: eager.Settle, Lease: time.Second}); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestAKilledServerFreesItsTurn(t *testing.T) {
	var cfg holderConfig
	if json.Unmarshal([]byte(os.Getenv(holderVariable)), &cfg) == nil {
		serveAsHolder(t, cfg)
		return
	}
	r := newRuled(t, byHand)
	r.want("CALL dowser.create_rule('r', 'd', 'probe', every_commits => 1)")
	r.commit(1, 1)
	holder := r.holder()
	r.await("SELECT count(*) FROM dowser.jobs WHERE state = 'running' AND progress = 'at the gate'", "1")
	r.cfg.Settle = eager.Settle
	r.Check(holder.Signal(syscall.SIGKILL))
	r.beside()
	r.ran("")
	r.await("SELECT state, code FROM dowser.jobs ORDER BY id DESC LIMIT 2", "done|", "failed|55P03")
	r.want("SELECT after->>'state' FROM dowser.history WHERE kind = 'job' ORDER BY id DESC LIMIT 2", "done", "failed")
}

func TestAJobThatLostItsTurnStops(t *testing.T) {
	r := newRuled(t, server.Config{Settle: time.Hour, Lease: 500 * time.Millisecond})
	r.want("CALL dowser.create_rule('r', 'd', 'probe')")
	r.shut.Store(true)
	answer := r.clientOf(r.Connect()).start("CALL dowser.run_rule('r')")
	r.await(jobStates, "running")
	// The catalog is out of reach for longer than the lease.
	r.Check(r.Server.Editor(catalog.Actor{}).Catalog.UseJobs(t.Context(), func(*catalog.JobQueue) error {
		time.Sleep(r.cfg.Lease + 10*time.Millisecond)
		return nil
	}))
	if got := answer(); !strings.HasPrefix(got, "55P03") {
		t.Errorf("got %q, want the loss of the turn", got)
	}
	r.want("SELECT last_state, failures FROM dowser.rules", "failed|1")
	r.ran()
}
