package main

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	_ "github.com/mattn/go-sqlite3" // the driver

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/tests/hivetest"
)

const (
	// partitionsPerScale makes 3M at scale 10.
	partitionsPerScale = 300_000
	memoryLimit        = 500e6
	fullListing        = "a full listing"
)

func partitionRows(door string) []row {
	return []row{
		{door + ": filter on both columns", fullListing, faster(100)},
		{door + ": range of 1% of the days", fullListing, faster(33)},
		{door + ": range of 1% of the shops", fullListing, faster(33)},
		{door + ": peak memory, listing and dropping all", fixedLimit, sized(1)},
	}
}

// metastore is a Dowser that serves both doors.
type metastore struct {
	*server
	thrift *hivetest.Client
	state  string
}

// metastore starts a Dowser on a lake with no files, and a state folder of the rig's.
func (r *rig) metastore(state string) (*metastore, error) {
	m, files := &metastore{state: filepath.Join(r.scratch, state)}, filepath.Join(r.scratch, "lake")
	port, err := freePort()
	if err = errors.Join(err, os.MkdirAll(files, 0o755)); err != nil {
		return nil, err
	}
	addr := net.JoinHostPort(loopback, port)
	if m.server, err = r.serve(lake{dir: files}, filepath.Join(r.scratch, "indexes"), "--state", m.state, "--metastore", addr); err != nil {
		return nil, err
	}
	// The two doors do not open at the same instant.
	for deadline := time.Now().Add(startTime); ; time.Sleep(20 * time.Millisecond) {
		if m.thrift, err = hivetest.Dial(addr); err == nil {
			break
		} else if time.Now().After(deadline) {
			return nil, err
		}
	}
	r.closers = append(r.closers, func() { _ = m.thrift.Close() })
	return m, nil
}

// loaded is metastore with a grid in it.
func (r *rig) loaded(state string, g grid) (*metastore, error) {
	m, err := r.metastore(state)
	if err != nil {
		return nil, err
	}
	location := "file:" + filepath.Join(r.scratch, "lake", gridTable)
	if err := m.thrift.CreateTable(r.ctx, describe(location)); err != nil {
		return nil, err
	}
	// The partitions go straight into the server's catalog, which is several times quicker than through a door.
	store, err := catalog.Open(r.ctx, m.state)
	if err != nil {
		return nil, err
	}
	start, step := time.Now(), max(1, 50_000/g.shops)
	for day := 0; day < g.days && err == nil; day += step {
		err = store.Change(r.ctx, catalog.Actor{Role: catalog.Administrator, Door: catalog.ImportDoor}, func(tx *catalog.Tx) error {
			table := tx.Table(catalog.DefaultDatabase, catalog.Name{Schema: "public", Name: gridTable})
			_, err := tx.AddPartitions(table, g.partitions(location, day, min(day+step, g.days)), false)
			return err
		})
	}
	log.Printf("loading took %.0f s", time.Since(start).Seconds())
	return m, errors.Join(err, store.Close())
}

// manyPartitions gives each door a new server, on a copy of one catalog.
func manyPartitions(r *rig) ([]outcome, error) {
	if r.prepare {
		return nil, errPrepared // Nothing of it is kept.
	}
	g := gridOf(partitionsPerScale * r.scale)
	loader, err := r.loaded("sql", g)
	if err != nil {
		return nil, err
	}
	_ = loader.thrift.Close()
	loader.stop()
	if err := os.CopyFS(filepath.Join(r.scratch, "thrift"), os.DirFS(loader.state)); err != nil {
		return nil, err
	}
	m, err := r.metastore("sql")
	if err != nil {
		return nil, err
	}
	// A filter makes the store visit each partition, in one transaction.
	bySQL, err := r.throughDoor(m, g, r.sqlDoor(m.server), "Dropping them by a filter that matches all", func() error {
		answer, err := m.Ask(r.ctx, fmt.Sprintf("CALL dowser.drop_partitions('%s', $$day >= '%s'$$)", gridTable, firstDay))
		if err == nil && answer.Rows[0][0] != strconv.Itoa(g.size()) {
			err = fmt.Errorf("%s of %d partitions were dropped", answer.Rows[0][0], g.size())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if m, err = r.metastore("thrift"); err != nil {
		return nil, err
	}
	byThrift, err := r.throughDoor(m, g, r.thriftDoor(m.thrift), "Dropping the table", func() error { return m.thrift.DropTable(r.ctx, "default", gridTable, false) })
	return append(bySQL, byThrift...), err
}

// throughDoor measures the rows of partitionRows.
func (r *rig) throughDoor(m *metastore, g grid, d door, dropping string, drop func() error) ([]outcome, error) {
	all, err := d.list(g.whole())
	if err != nil {
		return nil, err
	}
	log.Printf("listed %d partitions in %.0f s", g.size(), all)
	one, err := interleave(r.runs, d.filters(g.one, 20))
	if err != nil {
		return nil, err
	}
	outcomes := []outcome{{
		Dowser: timing{Warm: median(one[0])}, Peer: timing{Warm: all},
		Note: fmt.Sprintf("The table has %s partitions, and a full listing takes %s µs for each.", figure(float64(g.size())), figure(1e6*all/float64(g.size()))),
	}}
	for _, some := range []func(float64) func(*rand.Rand) patch{g.someDays, g.someShops} {
		times, err := interleave(r.runs, d.filters(some(0.01), 1), d.filters(some(0.001), 1))
		if err != nil {
			return nil, err
		}
		perPartition := func(side int, share float64) string {
			return figure(1e6 * median(times[side]) / float64(some(share)(rand.New(rand.NewPCG(0, 0))).size()))
		}
		outcomes = append(outcomes, outcome{
			Dowser: timing{Warm: median(times[0])}, Peer: timing{Warm: all},
			Note: fmt.Sprintf("That is %s µs for each partition, and a range of 0.1%% takes %s µs for each.", perPartition(0, 0.01), perPartition(1, 0.001)),
		})
	}
	listing, err := m.peakMemory()
	if err != nil {
		return nil, err
	}
	seconds, err := timed(drop)
	if err != nil {
		return nil, err
	}
	swept, err := timed(func() error { return r.awaitSweep(m) })
	if err != nil {
		return nil, err
	}
	peak, err := m.peakMemory()
	return append(outcomes, outcome{
		Dowser: timing{Warm: peak}, Peer: timing{Warm: memoryLimit}, Runs: 1,
		Note: fmt.Sprintf("It was %s MB before the drop. %s took %s, and the last row was gone %s later.", figure(listing/1e6), dropping, duration(seconds), duration(swept)),
	}), err
}

// awaitSweep waits until the catalog's file holds no partition, since the server deletes some after it has answered.
func (r *rig) awaitSweep(m *metastore) error {
	db, err := sql.Open("sqlite3", filepath.Join(m.state, "catalog.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	for deadline := time.Now().Add(30 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var left bool
		if err := db.QueryRowContext(r.ctx, "SELECT EXISTS (SELECT 1 FROM partitions) OR EXISTS (SELECT 1 FROM partition_values)").Scan(&left); err != nil || !left {
			return err
		}
	}
	return errors.New("the dropped partitions are still in the catalog")
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory returns the most bytes that the process has had resident. It needs Linux.
func (s *server) peakMemory() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	match := peakLine.FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(errors.New("the system does not tell the server's peak memory"), err)
	}
	kilobytes, err := strconv.ParseFloat(string(match[1]), 64)
	return 1024 * kilobytes, err
}
