package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/dowser/dowser/tpc"
)

// installation is a PostgreSQL's programs. The zero value stands for none.
type installation struct {
	bin, version string
	major        int
}

var errNoPostgres = errors.New("PostgreSQL was not found: install it, or give -postgres the folder that holds initdb, postgres and pgbench")

var versionText = regexp.MustCompile(`([0-9]+)[.0-9]*`)

// findPostgres returns the installation in the given folder or, with none given, the newest in the usual places.
func findPostgres(given string) (newest installation) {
	folders := []string{given}
	if given == "" {
		folders = filepath.SplitList(os.Getenv("PATH"))
		for _, pattern := range []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin", "/opt/*/bin"} {
			found, _ := filepath.Glob(pattern) // The patterns are well formed.
			folders = append(folders, found...)
		}
	}
	for _, folder := range folders {
		bin, err := filepath.Abs(folder)
		lacks := func(program string) bool {
			_, err := exec.LookPath(filepath.Join(bin, program))
			return err != nil
		}
		if err != nil || slices.ContainsFunc([]string{"initdb", "postgres", "pgbench"}, lacks) {
			continue
		}
		said, _ := output(exec.Command(filepath.Join(bin, "postgres"), "--version")) // One that fails has no version.
		if match := versionText.FindStringSubmatch(said); match != nil {
			if major, _ := strconv.Atoi(match[1]); major > newest.major {
				newest = installation{bin, match[0], major}
			}
		}
	}
	return newest
}

func (i installation) program(name string) (string, error) {
	if i.bin == "" {
		return "", errNoPostgres
	}
	return filepath.Join(i.bin, name), nil
}

// cluster is PostgreSQL's data at one scale.
type cluster struct {
	dir string
	// owner is nil unless we are root, as whom PostgreSQL will not run.
	owner *syscall.Credential
}

// rootCache takes the place of root's own cache folder, which other users cannot enter.
const rootCache = "/var/cache/dowser"

func (r *rig) cluster() (cluster, error) {
	if r.installed.bin == "" {
		return cluster{}, errNoPostgres
	}
	name := fmt.Sprintf("postgres-%d-scale-%g", r.installed.major, r.scale)
	if os.Geteuid() != 0 {
		return cluster{dir: filepath.Join(r.dir, name)}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return cluster{}, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return cluster{
		dir:   filepath.Join(rootCache, name),
		owner: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)},
	}, errors.Join(uidErr, gidErr)
}

func (c cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, append([]string{"-D", filepath.Join(c.dir, "data")}, args...)...)
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	return cmd
}

// postgres starts PostgreSQL on the lookup's columns of lineitem, with a covering B-tree by_part, and on
// the table export. The named relation is in the operating system's cache, but not yet in its buffers.
func (r *rig) postgres(relation string) (*server, error) {
	c, err := r.cluster()
	if err != nil {
		return nil, err
	}
	if err := kept(c.dir, func(dir string) error { return r.load(cluster{dir, c.owner}) }); err != nil {
		return nil, err
	}
	s, err := r.startPostgres(c, tpc.Database)
	if err != nil || r.prepare {
		return s, err
	}
	return s, s.run(r.ctx, fmt.Sprintf("SELECT pg_prewarm('%s', 'read')", relation))
}

func (r *rig) startPostgres(c cluster, database string) (*server, error) {
	program, err := r.installed.program("postgres")
	if err != nil {
		return nil, err
	}
	var args []string
	for _, setting := range []string{
		"listen_addresses=" + loopback, "unix_socket_directories=",
		fmt.Sprintf("shared_buffers=%.0fMB", 512+400*r.scale), // The B-tree takes about 300 MB for each unit of scale.
		"random_page_cost=1.1", "jit=off", "autovacuum=off",
		"maintenance_work_mem=1GB", "fsync=off", "wal_level=minimal", "max_wal_senders=0",
	} {
		args = append(args, "-c", setting)
	}
	return r.start(func(port string) *exec.Cmd { return c.command(program, append(args, "-p", port)...) }, database)
}

// load makes a cluster in an empty folder.
func (r *rig) load(c cluster) error {
	initdb, err := r.installed.program("initdb")
	if err != nil {
		return err
	}
	log.Print("loading PostgreSQL")
	if c.owner != nil {
		if err := os.Chown(c.dir, int(c.owner.Uid), int(c.owner.Gid)); err != nil {
			return err
		}
	}
	if _, err := output(c.command(initdb, "-U", tpc.User, "-A", "trust", "--no-locale", "-E", "UTF8", "--no-sync")); err != nil {
		return err
	}
	first, err := r.startPostgres(c, "postgres")
	if err != nil {
		return err
	}
	defer first.stop()
	if err := first.run(r.ctx, "CREATE DATABASE "+tpc.Database); err != nil {
		return err
	}
	s := &server{}
	if s.Client, err = tpc.ConnectTo(r.ctx, first.addr(), tpc.Database); err != nil {
		return err
	}
	defer s.Close()
	if err := r.loadLineitem(s); err != nil {
		return err
	}
	return s.run(r.ctx, "CREATE INDEX "+partIndex+" WITH (fillfactor = 100)", "CREATE TABLE export AS "+exportRows,
		"CREATE EXTENSION pg_prewarm", "VACUUM (FREEZE, ANALYZE)")
}

func (r *rig) loadLineitem(s *server) error {
	path := filepath.Join(r.scratch, "lineitem.csv")
	if err := r.copyOut("SELECT "+lookupColumns+" FROM lineitem", path, "FORMAT csv, HEADER false"); err != nil {
		return err
	}
	rows, err := os.Open(path)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := s.run(r.ctx, "BEGIN", "CREATE TABLE lineitem (l_partkey bigint NOT NULL, l_orderkey bigint NOT NULL, "+
		"l_quantity numeric(15, 2) NOT NULL, l_extendedprice numeric(15, 2) NOT NULL, l_shipdate date NOT NULL)"); err != nil {
		return err
	}
	if err := s.CopyFrom(r.ctx, "COPY lineitem FROM STDIN (FORMAT csv, FREEZE)", rows); err != nil {
		return err
	}
	return s.run(r.ctx, "COMMIT")
}

// warmBTree fills PostgreSQL's buffers, and fails unless its lookup reads the index alone.
func (r *rig) warmBTree(s *server) error {
	if err := s.run(r.ctx, "SELECT pg_prewarm('by_part'), pg_prewarm('lineitem', 'buffer', 'vm')"); err != nil {
		return err
	}
	answer, err := s.Ask(r.ctx, "EXPLAIN ANALYZE "+lookupWhere+"= 1")
	if plan := fmt.Sprint(answer.Rows); err == nil && !strings.Contains(plan, "Heap Fetches: 0") {
		return fmt.Errorf("PostgreSQL does not answer from its index alone: %s", plan)
	}
	return err
}
