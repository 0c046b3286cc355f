package grants

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/harness"
)

var full = flag.Bool("full", false, "send every query through every door")

// witness is a connection that keeps all that the server says on it.
type witness struct {
	t       *testing.T
	conn    *pgconn.PgConn
	notices []string
}

// answer is what came of a statement.
type answer struct {
	// rows has a line for each, with tabs between the values, as COPY prints them.
	rows, code string
	// said has the rest: the columns, the notices and the error, with all their fields.
	said string
}

func (a answer) String() string { return a.rows + a.said }

func newWitness(t *testing.T, l *harness.Lake, role string) *witness {
	w, config := &witness{t: t}, l.Conn.PgConn()
	options, err := pgconn.ParseConfig("postgres://" + role + "@" + config.Conn().RemoteAddr().String() + "/lake?sslmode=disable")
	l.Check(err)
	options.Password = harness.Password
	options.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { w.notices = append(w.notices, spell((*pgconn.PgError)(n))) }
	w.conn, err = pgconn.ConnectConfig(t.Context(), options)
	l.Check(err)
	t.Cleanup(func() { _ = w.conn.Conn().Close() })
	return w
}

func spell(e *pgconn.PgError) string {
	return fmt.Sprintf("%s %s at %d: %s / %s / %s\n", e.Severity, e.Code, e.Position, e.Message, e.Detail, e.Hint)
}

func (w *witness) answer(results []*pgconn.Result, err error) (a answer) {
	for _, result := range results {
		for _, f := range result.FieldDescriptions {
			a.said += fmt.Sprintf("%s type %d number %d\n", f.Name, f.DataTypeOID, f.TableAttributeNumber)
		}
		for _, row := range result.Rows {
			for i, value := range row {
				if value == nil {
					row[i] = []byte(`\N`)
				}
			}
			a.rows += string(bytes.Join(row, []byte("\t"))) + "\n"
		}
	}
	a.said, w.notices = a.said+strings.Join(w.notices, ""), nil
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		a.code, a.said = failure.Code, a.said+spell(failure)
	} else if err != nil {
		w.t.Fatal(err)
	}
	return a
}

func (w *witness) simple(sql string) answer {
	return w.answer(w.conn.Exec(w.t.Context(), sql).ReadAll())
}

func (w *witness) extended(sql string) answer {
	if _, err := w.conn.Prepare(w.t.Context(), "", sql, nil); err != nil {
		return w.answer(nil, err)
	}
	result := w.conn.ExecPrepared(w.t.Context(), "", nil, nil, nil).Read()
	return w.answer([]*pgconn.Result{result}, result.Err)
}

func (w *witness) copy(sql string) answer {
	var out strings.Builder
	_, err := w.conn.CopyTo(w.t.Context(), &out, "COPY ("+sql+") TO STDOUT")
	a := w.answer(nil, err)
	a.rows = out.String()
	return a
}

// door is a way to send a query.
type door struct {
	name string
	send func(w *witness, sql string) answer
}

var doors = []door{
	{"simple", (*witness).simple},
	{"extended", (*witness).extended},
	{"COPY", (*witness).copy},
	{"cursor", func(w *witness, sql string) answer { return w.simple("DECLARE c CURSOR FOR " + sql + "; FETCH ALL c") }},
	{"EXECUTE", func(w *witness, sql string) answer {
		return w.simple("DEALLOCATE ALL; PREPARE p AS " + sql + "; EXECUTE p")
	}},
}

// doorsFor returns all doors with -full, and otherwise one, which changes with the turn.
func doorsFor(turn int) []door {
	if *full {
		return doors
	}
	return doors[turn%len(doors):][:1]
}
