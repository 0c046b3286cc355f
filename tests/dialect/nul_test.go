package dialect

import (
	"io"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

func TestTextWithANULIsNotSentAsText(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("odd.parquet", "SELECT 1 AS id, 'a' || chr(0) || 'b' AS name")
	l.Exec("CREATE INDEX ON odd (id) INCLUDE (name)")
	refused := func(sql string, err error) {
		if err == nil || !strings.Contains(err.Error(), `column "name"`) || !strings.Contains(err.Error(), "22021") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	conn := l.Conn.PgConn()
	for _, sql := range []string{"SELECT * FROM odd", "SELECT name FROM odd WHERE id = 1", "SELECT ARRAY[name] AS name FROM odd"} {
		refused(sql, conn.Exec(t.Context(), sql).Close())
	}
	for _, sql := range []string{"COPY odd TO STDOUT", "COPY odd TO STDOUT CSV"} {
		_, err := conn.CopyTo(t.Context(), io.Discard, sql)
		refused(sql, err)
	}
	l.Expect("SELECT convert_to(name::text, 'UTF8'), to_json(name) FROM odd", []string{`\x610062|"a\u0000b"`})
	if binary := conn.ExecParams(t.Context(), "SELECT name FROM odd", nil, nil, nil, []int16{1}).Read(); binary.Err != nil || string(binary.Rows[0][0]) != "a\x00b" {
		t.Errorf("in binary: got %q, %v", binary.Rows, binary.Err)
	}
}
