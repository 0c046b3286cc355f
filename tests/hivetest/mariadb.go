package hivetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"
)

// mariaDatabase is the database that holds a metastore's records.
const mariaDatabase = "metastore"

// MariaDB is a running MariaDB with one database, for one metastore.
type MariaDB struct {
	addr, socket string
	process      *exec.Cmd
	ended        chan struct{}
}

// StartMariaDB runs Debian's server on loopback until Close, with its files in an empty folder. ctx bounds only the start.
func StartMariaDB(ctx context.Context, folder string) (*MariaDB, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &MariaDB{addr: free.Addr().String(), socket: filepath.Join(folder, "socket"), ended: make(chan struct{})}
	_, port, _ := net.SplitHostPort(m.addr)
	data, log := filepath.Join(folder, "data"), filepath.Join(folder, "mariadb.log")
	if err := os.Mkdir(data, 0o700); err != nil {
		return nil, err
	}
	_ = free.Close()
	// With no accounts, it needs no system tables.
	m.process = exec.Command("/usr/sbin/mariadbd", "--no-defaults", "--user="+me.Username, "--datadir="+data, "--log-error="+log,
		"--bind-address=127.0.0.1", "--port="+port, "--socket="+m.socket, "--skip-grant-tables", "--skip-name-resolve",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-log-file-size=32M", "--innodb-buffer-pool-size=512M")
	if err := m.process.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = m.process.Wait()
		close(m.ended)
	}()
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	// Hive's own scripts make latin1 tables too.
	for m.client(ctx, "mariadb", "--execute", "CREATE DATABASE "+mariaDatabase+" CHARACTER SET latin1 COLLATE latin1_bin").Run() != nil {
		select {
		case <-m.ended:
			return nil, fmt.Errorf("MariaDB ended, with this log:\n%s", tail(log))
		case <-ctx.Done():
			m.Close()
			return nil, ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
	return m, nil
}

func (m *MariaDB) client(ctx context.Context, program string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, program, append([]string{"--no-defaults", "--socket=" + m.socket}, args...)...)
}

// Dump returns what mariadb-dump, with some flags, makes of the metastore's database.
func (m *MariaDB) Dump(ctx context.Context, flags ...string) ([]byte, error) {
	command := m.client(ctx, "mariadb-dump", append(flags, mariaDatabase)...)
	var complaint strings.Builder
	command.Stderr = &complaint
	dump, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("mariadb-dump: %w: %s", err, &complaint)
	}
	return dump, nil
}

// Close ends the server.
func (m *MariaDB) Close() {
	_ = m.process.Process.Kill()
	<-m.ended
}
