package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/mattn/go-sqlite3"
	"golang.org/x/sys/unix"
)

// The files of a catalog in the state folder, beside those of SQLite's log.
const (
	fileName = "catalog.db"
	// signalName holds the revision that was last announced. Each process maps it, and so notices a change without a system call.
	signalName = "catalog.revision"
	signalSize = 8
)

// sqliteDriver cuts the log back after a large change.
const sqliteDriver = "dowser-catalog"

func init() {
	sql.Register(sqliteDriver, &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		_, err := conn.Exec("PRAGMA journal_size_limit = 67108864", nil)
		return err
	}})
}

var sqliteDialect = dialect{
	base:     func(format int) []string { return sqliteBase[format:len(sqliteBase):len(sqliteBase)] },
	spelling: strings.NewReplacer(),
	epoch:    "unixepoch('subsec')",
	readFormat: func(tx *sql.Tx) (format int, err error) {
		err = tx.QueryRow("PRAGMA user_version").Scan(&format)
		return format, err
	},
	writeFormat: func(tx *sql.Tx, format int) error {
		_, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", format))
		return err
	},
}

// sqlite is a catalog in a folder of this machine.
type sqlite struct {
	folder    string
	temporary bool
	// mapping guards signal, which is nil once the catalog is closed.
	mapping sync.RWMutex
	signal  []byte
}

// Open opens the catalog in a folder, and creates both if need be. With no folder it lasts until it is closed.
func Open(ctx context.Context, folder string) (*Store, error) {
	b := &sqlite{folder: folder, temporary: folder == ""}
	unlock, err := b.prepare()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot write to the state folder: %w", err), b.close())
	}
	defer unlock()
	s, err := start(ctx, b, &sqliteDialect)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", filepath.Join(folder, fileName), err)
	}
	return s, nil
}

// prepare makes the files. It keeps others from opening them until unlock, since SQLite does not wait when two start its log at once.
func (b *sqlite) prepare() (unlock func(), err error) {
	if b.temporary {
		b.folder, err = os.MkdirTemp("", "dowser-catalog-")
	} else if b.folder, err = filepath.Abs(b.folder); err == nil {
		err = os.MkdirAll(b.folder, 0o700)
	}
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(b.folder, signalName), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	fd := int(file.Fd())
	// The mapping would hold the lock after the file is closed.
	unlock = func() { _, _ = unix.Flock(fd, unix.LOCK_UN), file.Close() }
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(fd, unix.LOCK_EX)
	}
	if err == nil {
		// No revision is negative, so others ask the database until the next is announced.
		_, err = file.WriteAt([]byte(strings.Repeat("\xff", signalSize)), 0)
	}
	if err == nil {
		b.signal, err = unix.Mmap(fd, 0, signalSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err == nil {
		err = createPrivately(filepath.Join(b.folder, fileName))
	}
	if err != nil {
		unlock()
	}
	return unlock, err
}

// createPrivately makes the file before SQLite does, which would let everyone read it.
// One that exists is not opened: closing it would release this process's locks on it.
func createPrivately(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (b *sqlite) connect(writable bool) (*sql.DB, error) {
	source := url.URL{Scheme: "file", Path: filepath.Join(b.folder, fileName), RawQuery: "_stmt_cache_size=32&_busy_timeout=10000&_query_only=true"}
	if writable {
		source.RawQuery = "_stmt_cache_size=32&_busy_timeout=20&_txlock=immediate&_journal_mode=WAL&_cache_size=-32768&_synchronous=" +
			map[bool]string{false: "FULL", true: "OFF"}[b.temporary]
	}
	return sql.Open(sqliteDriver, source.String())
}

func (*sqlite) beginRead(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	return db.BeginTx(context.WithoutCancel(ctx), nil)
}

func (*sqlite) beginWrite(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	for {
		tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
		if failure, ok := errors.AsType[sqlite3.Error](err); !ok || failure.Code != sqlite3.ErrBusy {
			return tx, err
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

func (b *sqlite) announced() *atomic.Int64 { return (*atomic.Int64)(unsafe.Pointer(&b.signal[0])) }

func (b *sqlite) current(revision int64) bool {
	b.mapping.RLock()
	defer b.mapping.RUnlock()
	return b.signal != nil && b.announced().Load() == revision
}

func (*sqlite) poll(refresh func() error) error { return refresh() }

// announce comes before the commit. If the writer dies between them, readers ask the database until the next change.
func (b *sqlite) announce(revision int64) {
	b.mapping.RLock()
	defer b.mapping.RUnlock()
	if b.signal != nil {
		b.announced().Store(revision)
	}
}

func (*sqlite) settle() {}

func (b *sqlite) close() (err error) {
	b.mapping.Lock()
	defer b.mapping.Unlock()
	if b.signal != nil {
		err, b.signal = unix.Munmap(b.signal), nil
	}
	if b.temporary {
		err = errors.Join(err, os.RemoveAll(b.folder))
	}
	return err
}
