package dump

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xwb1989/sqlparser"
)

var (
	setNames = regexp.MustCompile(`(?i)^(?:/\*!\d*\s*)?SET\s+NAMES\s+'?(\w+)`)
	// mysqldump opens with a comment and by saving settings, and closes likewise. Its options can leave out either pair.
	brackets = [...]struct{ opens, closes *regexp.Regexp }{
		{regexp.MustCompile(`^-- (MySQL|MariaDB) dump `), regexp.MustCompile(`^-- Dump completed`)},
		{regexp.MustCompile(`^/\*!\d+ SET @OLD_SQL_MODE=`), regexp.MustCompile(`^/\*!\d+ SET SQL_MODE=@OLD_SQL_MODE`)},
	}
	// otherStatement starts the statements of a dump that say nothing of rows.
	otherStatement = regexp.MustCompile(`(?i)^(CREATE|DROP|ALTER|SET|UNLOCK|START|BEGIN|COMMIT|FLUSH|CHANGE|STOP|INSTALL)\b`)
	createTable    = regexp.MustCompile(`(?i)^CREATE\s+(OR\s+REPLACE\s+)?TABLE\b`)
	useOrLock      = regexp.MustCompile(`(?i)^(USE|LOCK)\b`)
	insertion      = regexp.MustCompile(`(?i)^(INSERT|REPLACE)\b`)
)

// loader copies the rows of a dump into SQLite.
type loader struct {
	tx     *sql.Tx
	latin1 bool
	// opened and closed count the brackets that were met.
	opened, closed [len(brackets)]int
	// database is the one in use, and home the one that holds the metastore's tables.
	database, home string
	// met has each of those tables that the dump has named, with its columns if it has defined it.
	met map[string][]string
}

// load fills db, and returns the expected tables that the dump lacks.
func load(ctx context.Context, db *sql.DB, input io.Reader) (absent []string, err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	for name, t := range tables {
		if _, err := tx.Exec(t.createStatement(name)); err != nil {
			return nil, err
		}
	}
	l := &loader{tx: tx, met: map[string][]string{}}
	if err := split(input, l.take); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, err
	}
	if err := l.checkWhole(); err != nil {
		return nil, err
	}
	if err := l.index(); err != nil {
		return nil, err
	}
	return l.lacking(expected), tx.Commit()
}

func (l *loader) take(p piece) error {
	if names := setNames.FindSubmatch(p.text); names != nil {
		return l.setCharset(strings.ToLower(string(names[1])))
	}
	switch {
	case p.comment:
		for i, b := range brackets {
			if b.opens.Match(p.text) {
				l.opened[i]++
			} else if b.closes.Match(p.text) {
				l.closed[i]++
			}
		}
	case insertion.Match(p.text), createTable.Match(p.text), useOrLock.Match(p.text):
		return l.takeStatement(p)
	case len(p.text) > 0 && !otherStatement.Match(p.text):
		return fmt.Errorf("mysqldump writes no statement like %.80q", p.text)
	}
	return nil
}

func (l *loader) setCharset(name string) error {
	l.latin1 = name == "latin1"
	if !l.latin1 && !slices.Contains([]string{"utf8", "utf8mb3", "utf8mb4", "ascii"}, name) {
		return fmt.Errorf("the character set %s is not supported: dump again with --default-character-set=utf8mb4", name)
	}
	return nil
}

func (l *loader) takeStatement(p piece) error {
	text := p.text
	if p.rows > 0 {
		text = text[:p.rows]
	}
	h := readHead(text)
	if h.verb == sqlparser.USE {
		l.database = h.name
		return nil
	}
	if tables[h.name] == nil {
		return nil
	}
	if len(l.met) > 0 && l.home != l.database {
		return fmt.Errorf("the databases %s and %s both have tables named as Hive's: dump only the metastore's", strings.ToLower(l.home), strings.ToLower(l.database))
	}
	defined := l.met[h.name]
	l.home, l.met[h.name] = l.database, defined
	switch h.verb {
	case sqlparser.CREATE:
		if defined != nil {
			return fmt.Errorf("the table %s is defined twice", h.name)
		}
		l.met[h.name] = h.columns
	case sqlparser.INSERT, sqlparser.REPLACE:
		if h.columns == nil {
			h.columns = defined
		}
		if err := l.insert(h, p); err != nil {
			return fmt.Errorf("INSERT INTO %s: %w", h.name, err)
		}
	}
	return nil
}

func (l *loader) insert(h head, p piece) error {
	if p.rows == 0 {
		return errors.New("it has no VALUES")
	}
	if h.columns == nil {
		return errors.New("its columns are unknown: dump with CREATE TABLE statements, or with --complete-insert")
	}
	t := tables[h.name]
	sources := make([]int, len(t.columns))
	for i, c := range t.columns {
		if sources[i] = slices.Index(h.columns, c.name); sources[i] < 0 && !c.optional {
			return fmt.Errorf("it lacks the column %s, which Hive 2 and 3 have", c.name)
		}
	}
	rows, err := parseRows(p.text[p.rows:])
	if err != nil {
		return err
	}
	statement, err := l.tx.Prepare("INSERT INTO " + h.name + " VALUES (?" + strings.Repeat(", ?", len(sources)-1) + ")")
	if err != nil {
		return err
	}
	defer statement.Close()
	values := make([]any, len(sources))
	for _, r := range rows {
		if len(r) != len(h.columns) {
			return fmt.Errorf("a row has %d values for %d columns", len(r), len(h.columns))
		}
		for i, source := range sources {
			if values[i] = nil; source < 0 {
				continue
			}
			if _, null := r[source].(*sqlparser.NullVal); null {
				continue
			}
			if values[i], err = decode(r[source], t.columns[i].kind, l.latin1); err != nil {
				return fmt.Errorf("column %s: %w", t.columns[i].name, err)
			}
		}
		if _, err := statement.Exec(values...); err != nil {
			return fmt.Errorf("cannot write to the temporary folder: %w", err)
		}
	}
	return nil
}

// lacking returns the tables of a need that the dump has not named.
func (l *loader) lacking(n need) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tables)), func(name string) bool {
		_, met := l.met[name]
		return met || tables[name].need != n
	})
}

func (l *loader) checkWhole() error {
	for i := range brackets {
		if l.opened[i] > l.closed[i] {
			return fmt.Errorf("%w: it lacks the lines with which mysqldump ends", errTruncated)
		}
	}
	if len(l.met) == 0 {
		return errors.New("this is no dump of a Hive metastore's database: it has none of its tables")
	}
	// A --compact dump has no closing lines, but VERSION comes after every table that matters.
	if _, last := l.met["VERSION"]; !last && slices.Max(l.closed[:]) == 0 {
		return fmt.Errorf("%w: it lacks the table VERSION", errTruncated)
	}
	if lacking := l.lacking(required); len(lacking) > 0 {
		return fmt.Errorf("the dump lacks the tables %s: dump the whole database", strings.Join(lacking, ", "))
	}
	var databases int
	var version string
	if err := l.tx.QueryRow("SELECT count(*), (SELECT coalesce(max(SCHEMA_VERSION), '') FROM VERSION) FROM DBS").Scan(&databases, &version); err != nil {
		return err
	}
	if databases == 0 {
		return errors.New("the table DBS has no rows: dump without --no-data")
	}
	if major, _, _ := strings.Cut(version, "."); !slices.Contains([]string{"", "1", "2", "3"}, major) {
		return fmt.Errorf("the dump is of Hive's schema %s, and only those from 1 to 3 are read: import from the running metastore", version)
	}
	return nil
}

// index makes the indexes by which objects are put together.
func (l *loader) index() error {
	for name, t := range tables {
		key, unique := t.columns[0].name, ""
		if slices.Contains(entities, name) {
			unique = "UNIQUE"
		}
		if _, err := l.tx.Exec(fmt.Sprintf("CREATE %s INDEX %s_key ON %[2]s (%s)", unique, name, key)); err != nil {
			return fmt.Errorf("cannot index the table %s by %s: %w", name, key, err)
		}
	}
	_, err := l.tx.Exec(`CREATE INDEX table_names ON TBLS (DB_ID, TBL_NAME); CREATE INDEX partition_names ON PARTITIONS (TBL_ID, PART_NAME);
		CREATE VIEW hive_databases AS SELECT * FROM DBS WHERE coalesce(CTLG_NAME, 'hive') = 'hive'`)
	return err
}
