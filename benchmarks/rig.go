package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/tpc"
)

// rig starts the servers and engines of one case, and stops them when it ends.
type rig struct {
	*workshop
	ctx     context.Context
	scratch string
	// folders hold the files that the case will read.
	folders []string
	closers []func()
}

func (r *rig) close() {
	for _, stop := range slices.Backward(r.closers) {
		stop()
	}
}

// errPrepared ends a case that was only to be prepared.
var errPrepared = errors.New("prepared")

// ready comes between a case's setting up and its first statement. It brings the
// files into the operating system's cache, so that no side pays for the disk.
func (r *rig) ready() error {
	if r.prepare {
		return errPrepared
	}
	return r.warmFiles()
}

func (r *rig) warmFiles() error {
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(r.folders))) {
		if err := eachFile(folder, func(path string) error { return readInto(io.Discard, path) }); err != nil {
			return err
		}
	}
	return nil
}

// duckDB starts a bare engine on a lake. A memory limit of zero is the default.
func (r *rig) duckDB(l lake, memory int64) (tpc.Bare, error) {
	spill, err := os.MkdirTemp(r.scratch, "spill-")
	if err != nil {
		return tpc.Bare{}, err
	}
	bare, err := tpc.OpenBare(r.ctx, l.dir, duckdb.Options{Memory: memory, TempDir: spill})
	if err == nil {
		r.closers, r.folders = append(r.closers, bare.Close), append(r.folders, l.dir)
	}
	return bare, err
}

// server is a running Dowser or PostgreSQL, with a connection to it.
type server struct {
	*tpc.Client
	port string
	pid  int
	stop func()
}

const (
	loopback  = "127.0.0.1"
	startTime = 2 * time.Minute
)

// start runs the command that listens on a given port, and waits until it answers.
func (r *rig) start(command func(port string) *exec.Cmd, database string) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	cmd := command(port)
	logFile, err := os.CreateTemp(r.scratch, "log-")
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	cmd.Stdout, cmd.Stderr = logFile, logFile
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // An early end shows as a failure to connect, or to answer.
	}()
	s := &server{port: port, pid: cmd.Process.Pid}
	s.stop = func() {
		if s.Client != nil {
			s.Close()
		}
		_ = cmd.Process.Signal(os.Interrupt) // It fails only if the process has ended.
		<-ended
	}
	r.closers = append(r.closers, s.stop)
	for deadline := time.After(startTime); ; {
		client, err := tpc.ConnectTo(r.ctx, s.addr(), database)
		if err == nil {
			s.Client = client
			return s, nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		case <-r.ctx.Done():
		}
		said, _ := os.ReadFile(logFile.Name())
		return nil, fmt.Errorf("%s did not start: %w\n%s", filepath.Base(cmd.Path), err, said)
	}
}

func (s *server) addr() string { return net.JoinHostPort(loopback, s.port) }

// run runs statements, and discards their rows.
func (s *server) run(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := s.Ask(ctx, sql); err != nil {
			return fmt.Errorf("%s: %w", sql, err)
		}
	}
	return nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
