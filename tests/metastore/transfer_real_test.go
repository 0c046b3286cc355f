package metastore

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/tests/hivetest"
)

// commandLine runs `dowser metastore` on one lake and catalog.
type commandLine struct {
	t                  *testing.T
	lake, state, allow string
}

func newCommandLine(t *testing.T, allow string) commandLine {
	return commandLine{t, t.TempDir(), filepath.Join(t.TempDir(), "state"), allow}
}

func (c commandLine) command(args ...string) *exec.Cmd {
	command := exec.Command(harness.Binary(c.t), append([]string{"metastore"}, args...)...)
	command.Env = []string{"DOWSER_LAKE=" + c.lake, "DOWSER_STATE=" + c.state, "DOWSER_ALLOW=" + c.allow}
	return command
}

// run requires an exit status, and returns all that was printed.
func (c commandLine) run(status int, input []byte, args ...string) string {
	c.t.Helper()
	command := c.command(args...)
	command.Stdin = bytes.NewReader(input)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		c.t.Fatalf("%q ended with %v, want status %d:\n%s", args, err, status, output)
	}
	return string(output)
}

func (c commandLine) mustMatch(source string) {
	c.t.Helper()
	if output := c.run(0, nil, "diff", source); output != "" {
		c.t.Errorf("diff printed\n%s", output)
	}
}

func (h realHive) fillWithSpark() {
	spark := filepath.Join(*tools, "spark")
	script := exec.CommandContext(h.t.Context(), filepath.Join(spark, "bin/python"), got(filepath.Abs("testdata/fill_hive.py")), h.URL(), h.Warehouse)
	script.Dir = h.t.TempDir()
	script.Env = append(os.Environ(), "JAVA_HOME="+filepath.Join(spark, "lib/jvm"), "SPARK_LOCAL_IP=127.0.0.1",
		"JAVA_TOOL_OPTIONS="+quickJVM)
	if output, err := script.CombinedOutput(); err != nil {
		h.t.Fatalf("Spark: %v\n%s", err, output)
	}
}

// flakyLink passes on one connection, and drops it after some bytes of answers.
func flakyLink(t *testing.T, addr string, limit int64) string {
	listener := got(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	far := got(net.Dial("tcp", addr))
	go func() {
		defer far.Close()
		if near, err := listener.Accept(); err == nil {
			defer near.Close()
			go func() { _, _ = io.Copy(far, near) }()
			_, _ = io.CopyN(near, far, limit)
		}
	}()
	return "thrift://" + listener.Addr().String()
}

func TestRealHiveGoesThroughDowserAndBack(t *testing.T) {
	tool(t, "spark")
	folder := got(os.MkdirTemp("", "maria")) //nolint:usetesting // The path of a socket must be short.
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	maria := got(hivetest.StartMariaDB(t.Context(), folder))
	t.Cleanup(maria.Close)
	source, target := startRealHive(t, maria), startRealHive(t, nil)
	source.fill()
	source.fillWithSpark()

	c := newCommandLine(t, source.Warehouse)
	mustSay(t, c.run(1, nil, "diff", source.URL()), "only in Hive: database sales\n")
	report := c.run(0, nil, "import", source.URL())
	mustSay(t, report, "in all, created: 3 databases, 11 tables, 2 views, 1110 partitions, 1 function, 15 column statistics\n",
		"not carried: the role analysts\n", "not carried: sales.orders: the privilege SELECT of role analysts\n", "not carried: sales.text: the constraint text_key\n",
		"not carried: sales.acid: ", "cannot query: table sales.acid: ", "cannot query: view shop.recent: ")
	c.mustMatch(source.URL())
	mustSay(t, c.run(0, nil, "import", source.URL()), nothingWritten)

	// From here on a server runs on the same catalog.
	conn := harness.Serve(t, c.lake, "--state", c.state, "--allow", c.allow).Connect()
	var visits string
	succeed(t, conn.QueryRow(t.Context(), "SELECT string_agg(concat(id, ':', day), ' ' ORDER BY id) FROM shop.visits").Scan(&visits))
	if visits != "1:2024-01-01 2:2024-01-02 3:" {
		t.Errorf("Spark's table holds %q", visits)
	}
	c.run(0, nil, "export", target.URL())
	c.mustMatch(target.URL())
	target.mustHoldTheSameAs(source)
	mustSay(t, c.run(0, nil, "export", target.URL()), nothingWritten)

	t.Run("dumps import alike", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "metastore.sql")
		succeed(t, os.WriteFile(path, got(maria.Dump(t.Context())), 0o600))
		fresh := newCommandLine(t, source.Warehouse)
		if have := fresh.run(0, nil, "import", path); !slices.Equal(slices.Sorted(strings.Lines(have)), slices.Sorted(strings.Lines(report))) {
			t.Errorf("the dump's report is\n%s\nand the metastore's was\n%s", have, report)
		}
		fresh.mustMatch(source.URL())
		for _, flags := range []string{
			"--single-transaction", "--hex-blob --complete-insert", "--skip-extended-insert --compact", "--default-character-set=latin1 --skip-comments",
			"--no-create-info --complete-insert --replace", "--compatible=ansi --default-character-set=utf8mb4", "--databases",
		} {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			got(w.Write(got(maria.Dump(t.Context(), strings.Fields(flags)...))))
			succeed(t, w.Close())
			t.Log(flags)
			commandLine{t, c.lake, c.state, c.allow}.run(0, packed.Bytes(), "diff", "-")
		}
	})

	t.Run("an import resumes after a lost connection", func(t *testing.T) {
		fresh := newCommandLine(t, source.Warehouse)
		mustSay(t, fresh.run(2, nil, "import", flakyLink(t, source.Addr, 400_000)), "created: 500 partitions of sales.bulk\n", "lost the connection")
		mustSay(t, fresh.run(0, nil, "import", source.URL()), "created: 600 partitions of sales.bulk\n")
		fresh.mustMatch(source.URL())
	})

	t.Run("changes are noticed and follow", func(t *testing.T) {
		c.t, source.t, target.t = t, t, t
		table := got(source.GetTable(t.Context(), "sales", "typed"))
		table.Sd.Cols, table.Parameters["comment"] = append(table.Sd.Cols, hiveColumns("added int")...), "Changed"
		succeed(t, source.AlterTable(t.Context(), "sales", "typed", table))
		partition := got(source.GetPartition(t.Context(), "sales", "bulk", []string{"700"}))
		partition.Sd.Location += "-moved"
		succeed(t, source.AlterPartition(t.Context(), "sales", "bulk", partition))
		source.analyze("day=2024-01-01/shop=plain", 99)
		mustSay(t, c.run(1, nil, "diff", source.URL()), `differs: table sales.typed: type of column added: "int" in Hive, none in Dowser`,
			"differs: partition sales.bulk/n=700: location: ", `of sales.orders/day=2024-01-01/shop=plain: greatest value: "99" in Hive`)
		const changes = "in all, created: nothing\nin all, updated: 1 table, 1 partition, 1 column statistic\n"
		mustSay(t, c.run(0, nil, "import", source.URL()), changes)
		c.run(1, nil, "diff", target.URL())
		mustSay(t, c.run(0, nil, "export", target.URL()), changes)
		target.mustHoldTheSameAs(source)
	})

	t.Run("Dowser's own tables are exported as external", func(t *testing.T) {
		c.t = t
		files := got(filepath.Glob(filepath.Join(source.Warehouse, "shop.db/visits/day=2024-01-01/*.parquet")))
		own := filepath.Join(c.lake, "own/day=2024-01-01/a.parquet")
		succeed(t, errors.Join(os.MkdirAll(filepath.Dir(own), 0o700), os.WriteFile(own, got(os.ReadFile(files[0])), 0o600)))
		mustSay(t, c.run(0, nil, "export", target.URL(), "--only", "default.own"), "in all, created: 1 table, 1 partition\n")
		c.mustMatch(target.URL())
		succeed(t, target.DropTable(t.Context(), "default", "own", true))
		got(os.Stat(own))
	})
}

func TestImportCommandResumesAfterAKill(t *testing.T) {
	if *tools == "" {
		t.Skip("builds the binary: run with -tools")
	}
	c, path := newCommandLine(t, t.TempDir()), filepath.Join(t.TempDir(), "metastore.sql")
	text := sampleDump(t, morePartitions(30_000)...)
	mustSay(t, c.run(2, []byte(text[:len(text)-100]), "import", "-"), "cut short")
	if _, err := os.Stat(c.state); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a truncated dump made the state folder: %v", err)
	}
	c.run(2, nil, "diff")
	mustSay(t, c.run(2, nil, "export", path), "thrift://HOST:PORT")

	succeed(t, os.WriteFile(path, []byte(text), 0o600))
	conn := harness.Serve(t, c.lake, "--state", c.state).Connect()
	doomed := c.command("import", path)
	succeed(t, doomed.Start())
	ended := make(chan error, 1)
	go func() { ended <- doomed.Wait() }()
	for entries := 0; entries < 6 && len(ended) == 0; time.Sleep(5 * time.Millisecond) {
		succeed(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM dowser.history WHERE door = 'import'").Scan(&entries))
	}
	succeed(t, doomed.Process.Kill())
	<-ended
	if report := c.run(0, nil, "import", path); !regexp.MustCompile(`created: \d+ partitions(?s:.*)unchanged: .* \d+ partitions`).MatchString(report) {
		t.Errorf("the import was not killed midway:\n%s", report)
	}
	mustSay(t, c.run(0, nil, "import", path), nothingWritten, "cannot query: table sales.orders: ")
	c.mustMatch(path)
}
