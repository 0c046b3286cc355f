package main

import (
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/dowser/dowser/server"
)

type serveCommand struct {
	Lake    string   `arg:"" help:"A folder of tables, or one table."`
	Listen  string   `default:"127.0.0.1:5433" help:"The loopback address to listen on."`
	State   string   `placeholder:"DIR" help:"A private working folder. The default is under XDG_STATE_HOME."`
	Indexes string   `placeholder:"DIR" help:"Where indexes are kept. The default is _indexes in the lake."`
	Allow   []string `placeholder:"DIR" help:"Further folders that tables may lie in."`
	Memory  byteSize `placeholder:"SIZE" help:"The engine's memory limit, such as 4GB. The default is 80% of the machine's."`
	Threads uint16   `placeholder:"N" help:"The engine's threads. The default is one for each core."`
}

// Run serves until ctx ends.
func (c *serveCommand) Run(ctx context.Context) error {
	if c.State == "" {
		var err error
		if c.State, err = defaultState(c.Lake); err != nil {
			slog.Warn("no state folder, so the temporary folder is used; choose one with --state", "error", err)
		}
	}
	srv, err := server.Start(server.Config{
		Lake: c.Lake, Listen: c.Listen, State: c.State, Indexes: c.Indexes, Allow: c.Allow,
		Memory: int64(c.Memory), Threads: int(c.Threads),
	})
	if err != nil {
		return err
	}
	fmt.Printf("Serving %s. Connect with:\n  %s\n", c.Lake, psqlCommand(srv.Addr()))
	<-ctx.Done()
	return srv.Close()
}

// psqlCommand returns a line to paste into a shell.
func psqlCommand(addr string) string {
	host, port, _ := net.SplitHostPort(addr)
	return fmt.Sprintf("psql -h %s -p %s lake", host, port)
}

// defaultState returns a lake's own folder under XDG_STATE_HOME, and makes its parent.
func defaultState(lake string) (string, error) {
	lake, err := filepath.Abs(lake)
	if err != nil {
		return "", err
	}
	base := os.Getenv("XDG_STATE_HOME")
	if base == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		base = filepath.Join(home, ".local", "state")
	}
	parent := filepath.Join(base, "dowser")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return filepath.Join(parent, fmt.Sprintf("%s-%08x", filepath.Base(lake), crc32.ChecksumIEEE([]byte(lake)))), nil
}
