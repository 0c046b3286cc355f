// Package server wires a lake, its indexes, an engine and a listener into a
// running Dowser. The command line, the demo, benchmarks and tests all start theirs here.
package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/pgfunc"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/upkeep/build"
	"github.com/dowser/dowser/wire"
)

// Config says what to serve, and how. Only Lake is required.
type Config struct {
	// Lake is a folder of tables, or one table.
	Lake string
	// Listen is a loopback address. Empty is a free port on 127.0.0.1.
	Listen string
	// State is a private folder, where work that outgrows Memory spills. Empty is the system's temporary folder.
	State string
	// Indexes is the folder that holds indexes. Empty is _indexes in the lake.
	Indexes string
	// Allow names further folders that tables may lie in.
	Allow []string
	// Memory, in bytes, and Threads bound the engine. Zero leaves them to it.
	Memory  int64
	Threads int
}

// Server is a running Dowser.
type Server struct {
	addr string
	// closers undo the steps of Start, and are in their order.
	closers []func() error
}

// Start opens the lake, and returns once clients can connect.
func Start(cfg Config) (*Server, error) {
	s := &Server{}
	if err := s.start(cfg); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Addr returns the host and port that the server listens on.
func (s *Server) Addr() string { return s.addr }

// Close cancels running statements, ends every connection and releases the lake. It may be called twice.
func (s *Server) Close() error {
	var err error
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}

func (s *Server) start(cfg Config) error {
	addr, err := loopbackAddr(cmp.Or(cfg.Listen, "127.0.0.1:0"))
	if err != nil {
		return err
	}
	tables, err := lake.Open(cfg.Lake, lake.Options{Allow: cfg.Allow})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, tables.Close)

	root := cfg.Lake
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		root = filepath.Dir(root)
	}
	indexFolder, err := filepath.Abs(cmp.Or(cfg.Indexes, filepath.Join(root, "_indexes")))
	if err != nil {
		return err
	}
	engine, err := s.startEngine(cfg, append([]string{root, indexFolder}, cfg.Allow...))
	if err != nil {
		return err
	}

	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return err
	}
	indexes := index.Open(lake.NewDisk(indexFolder))
	services := &session.Services{Lake: tables, Indexes: indexes, Engine: engine, Builder: build.New(indexes, engine), Memory: cfg.Memory, Queue: session.NewQueue(4)}
	s.addr = listener.Addr().String()
	s.closers = append(s.closers, wire.Serve(listener, services).Close)
	return nil
}

// loopbackAddr refuses any address that other machines could reach, because clients give no password.
func loopbackAddr(listen string) (*net.TCPAddr, error) {
	addr, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", listen, err)
	}
	if !addr.IP.IsLoopback() {
		return nil, fmt.Errorf("will not listen on %q: clients give no password, so the address must be a loopback one, such as 127.0.0.1:%d", listen, addr.Port)
	}
	return addr, nil
}

// startEngine starts an engine that can reach only the given folders.
func (s *Server) startEngine(cfg Config, folders []string) (*duckdb.Engine, error) {
	spill, err := makeSpillFolder(cfg.State)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the state folder: %w", err)
	}
	s.closers = append(s.closers, func() error { return os.RemoveAll(spill) })

	readable := slices.Clone(folders)
	for _, folder := range folders {
		if resolved, err := filepath.EvalSymlinks(folder); err == nil && resolved != folder {
			readable = append(readable, resolved)
		}
	}
	engine, err := duckdb.Open(duckdb.Options{Memory: cfg.Memory, Threads: cfg.Threads, TempDir: spill, Readable: readable})
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() error { engine.Close(); return nil })
	return engine, pgfunc.Register(engine)
}

// makeSpillFolder makes a folder for this server alone: several may share a state folder.
func makeSpillFolder(state string) (string, error) {
	if state != "" {
		if err := os.MkdirAll(state, 0o700); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(state, ".dowser-spill-")
}
