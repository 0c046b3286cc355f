package console

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/dowser/dowser/types"
)

const recommendations = "dowser.recommend($1::text, $2::boolean)"

var (
	indexes = listing{
		from: "dowser.indexes", filters: []filter{bySchema, byTable, byState},
		sorts: []string{"name", "bytes", "uses", "last_use"}, order: "schema_name, table_name, name, id",
	}
	queries = listing{from: "dowser.queries", sorts: []string{"calls", "mean_ms", "last_call"}, order: "total_ms DESC, fingerprint"}
	advice  = listing{
		from: recommendations, takes: []string{"budget", "views"},
		arguments: func(r *request) ([]*string, error) { return []*string{r.given("budget"), r.given("views")}, nil },
	}
)

func refreshIndex(r *request) (http.Handler, error) {
	var given struct{ Mode string }
	if err := r.decode(&given); err != nil {
		return nil, err
	}
	name := r.qualified("index")
	return r.beginTask("refresh index "+*name, "CALL dowser.refresh_index($1, $2)", name, new(cmp.Or(given.Mode, "incremental")))
}

// acceptAdvice runs the adviser's own text. The caller's only chooses it.
func acceptAdvice(r *request) (http.Handler, error) {
	var given struct {
		DDL, Budget string
		Views       *bool
	}
	if err := r.decode(&given); err != nil {
		return nil, err
	}
	if given.DDL == "" {
		return nil, missing("ddl")
	}
	var views *string
	if given.Views != nil {
		views = new(strconv.FormatBool(*given.Views))
	}
	advised, err := itemsAs[struct{ DDL string }](r.run(allRows, "SELECT ddl FROM "+recommendations+" WHERE ddl = $3", unlessEmpty(given.Budget), views, &given.DDL))
	if err != nil {
		return nil, err
	}
	if len(advised) == 0 {
		return nil, types.Errorf(types.ObjectNotInPrerequisiteState, "that is not among the present advice").WithHint("List the advice again.")
	}
	return r.beginTask(advised[0].DDL, advised[0].DDL)
}
