// Package hivetest runs a real Hive 2.3 metastore, from Spark's jars, on loopback.
// It keeps its records in Derby or in a real MariaDB.
package hivetest

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hive_metastore"
)

const (
	// mariaDriver is where Debian's libmariadb-java puts the JDBC driver.
	mariaDriver = "/usr/share/java/mariadb-java-client.jar"
	// startLimit only turns a hang into a failure.
	startLimit = 10 * time.Minute
)

//go:embed Metastore.java
var launcher []byte

// Config says how to run a metastore.
type Config struct {
	// Tools is the folder that holds spark.
	Tools string
	// Folder is an empty folder for the metastore's files.
	Folder string
	// MariaDB keeps the records if it is set. Otherwise Derby does.
	MariaDB *MariaDB
	// Optimize leaves the JVM's optimizing compiler on, as a measurement must. It starts more slowly.
	Optimize bool
	// Settings are further lines of hive-site.xml, as name=value.
	Settings []string
}

// Metastore is a running Hive metastore.
type Metastore struct {
	// Addr is its host and port.
	Addr string
	// Warehouse is the folder of the database "default".
	Warehouse string
	process   *exec.Cmd
}

// Start runs an empty metastore until Close, or until this process ends. ctx bounds only the start.
func Start(ctx context.Context, c Config) (*Metastore, error) {
	jars, _ := filepath.Glob(filepath.Join(c.Tools, "spark/lib/python3.*/site-packages/pyspark/jars"))
	if len(jars) == 0 {
		return nil, fmt.Errorf("%s holds no spark with pyspark's jars", c.Tools)
	}
	source := filepath.Join(c.Folder, "Metastore.java")
	if err := os.WriteFile(source, launcher, 0o600); err != nil {
		return nil, err
	}
	m := &Metastore{Warehouse: filepath.Join(c.Folder, "warehouse")}
	args := []string{"-XX:+UseSerialGC", "-Duser.timezone=UTC", "-Dderby.system.durability=test", "-cp", jars[0] + "/*:" + mariaDriver}
	if !c.Optimize {
		args = append(args, "-XX:TieredStopAtLevel=1")
	}
	args = append(append(args, source), c.settings(m.Warehouse)...)
	m.process = exec.Command(filepath.Join(c.Tools, "spark/bin/java"), args...)
	m.process.Dir = c.Folder
	var err error
	if m.Addr, err = m.launch(ctx, filepath.Join(c.Folder, "metastore.log")); err != nil {
		return nil, fmt.Errorf("starting a Hive metastore: %w", err)
	}
	return m, nil
}

func (c Config) settings(warehouse string) []string {
	driver, url := "org.apache.derby.jdbc.EmbeddedDriver", "jdbc:derby:metastore_db;create=true"
	if c.MariaDB != nil {
		// Hive knows MySQL's dialect only by that name.
		driver, url = "org.mariadb.jdbc.Driver", "jdbc:mariadb://"+c.MariaDB.addr+"/"+mariaDatabase+"?useMysqlMetadata=true"
	}
	return append([]string{
		"javax.jdo.option.ConnectionDriverName=" + driver,
		"javax.jdo.option.ConnectionURL=" + url,
		// Spark's jars lack Hive's schema scripts, so the tables are made from Hive's model.
		"datanucleus.schema.autoCreateAll=true",
		"hive.metastore.schema.verification=false",
		"datanucleus.connectionPoolingType=HikariCP",
		"hive.metastore.warehouse.dir=file:" + warehouse,
	}, c.Settings...)
}

// launch starts the JVM and waits for it to name its address.
func (m *Metastore) launch(ctx context.Context, logPath string) (string, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return "", err
	}
	defer log.Close()
	m.process.Stderr = log
	_, inErr := m.process.StdinPipe()
	output, outErr := m.process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return "", err
	}
	if err := m.process.Start(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = m.process.Process.Kill() })()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if addr, ok := strings.CutPrefix(lines.Text(), "listening on "); ok {
			return addr, nil
		}
	}
	m.Close()
	return "", errors.Join(ctx.Err(), fmt.Errorf("it ended, with this log:\n%s", tail(logPath)))
}

// tail returns the end of a log.
func tail(path string) []byte {
	log, _ := os.ReadFile(path)
	return log[max(0, len(log)-16<<10):]
}

// URL is the metastore's thrift:// address.
func (m *Metastore) URL() string { return "thrift://" + m.Addr }

// Close ends the metastore.
func (m *Metastore) Close() { _, _ = m.process.Process.Kill(), m.process.Wait() }

// Client is a connection to a metastore.
type Client struct {
	*hive_metastore.ThriftHiveMetastoreClient
	io.Closer
}

// Dial connects to a metastore, Hive's or Dowser's, at a host and port.
func Dial(addr string) (*Client, error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	config := &thrift.TConfiguration{MaxMessageSize: 1 << 30}
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewTBufferedTransport(thrift.NewTSocketFromConnConf(conn, config), 64<<10), config)
	return &Client{hive_metastore.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol)), conn}, nil
}
