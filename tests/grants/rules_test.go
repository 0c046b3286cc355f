package grants

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// unowned is the refusal of a table that Dowser cannot commit to. It comes after the check of rights.
const unowned = "55000"

func TestAPropertyIsNoWayToChangeAnotherTablesFiles(t *testing.T) {
	t.Parallel()
	l := lakeWithMetastore(t, "dowser")
	l.AddUsers("ann")
	table := parquetTable("given", l.Root+"/_given")
	table.Parameters = map[string]string{"table_type": "ICEBERG", "metadata_location": putIceberg(l, "_given", "own")}
	l.Check(dialMetastore(t, l).CreateTable(t.Context(), table))
	theirs := putIceberg(l, "theirs", "pay")
	l.Exec("ALTER TABLE given OWNER TO ann", "GRANT SELECT ON theirs TO ann", "GRANT USAGE ON FOREIGN SERVER lake TO ann")
	const rule = "CALL dowser.create_rule('r', 'given', 'expire')"
	ann := l.As("ann")
	gives(t, ann, rule, unowned)
	ann.Exec("ALTER TABLE given SET (metadata_location = '" + theirs + "')")
	gives(t, ann, rule, denied)
	l.Exec("ALTER TABLE given SET (metadata_location = '"+putIceberg(l, "_aside", "own")+"')", "ALTER TABLE given SET (metadata_location = '"+theirs+"')")
	gives(t, ann, rule, unowned)
}

func TestAnIcebergCatalogCannotChooseTheLakeAsItsFolder(t *testing.T) {
	l, ann := lakeOfPeople(t)
	metadata := bytes.Replace(l.Get(putIceberg(l, "_any", "k")), []byte("/ice"), []byte(l.Root), 1)
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"defaults":{},"overrides":{},"metadata":%s}`, metadata)
	}))
	defer mock.Close()
	t.Setenv("DOWSER_ICEBERG_MOCK_URI", mock.URL)
	l.Exec("GRANT CREATE ON SCHEMA public TO ann", "GRANT USAGE ON FOREIGN SERVER lake TO ann")
	ann.Exec("CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (catalog '" + mock.URL + "', table 'hr.mine')")
	gives(t, ann, "CALL dowser.create_rule('r', 'mine', 'expire')", unowned)
}
