package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// listing is a route that pages through a relation. All of its SQL is constant: what a caller gives becomes a parameter.
type listing struct {
	// columns is * if it is empty.
	columns, from, where string
	// arguments, if not nil, gives the parameters of from and where. It reads the query parameters in takes.
	arguments func(*request) ([]*string, error)
	takes     []string
	filters   []filter
	// sorts are the columns that a caller may sort by, ahead of order. That must tell all rows apart, or be empty for the relation's own.
	sorts []string
	order string
}

// filter is a query parameter that a column must equal.
type filter struct{ parameter, column string }

var (
	bySchema = filter{"schema", "schema_name"}
	byTable  = filter{"table", "table_name"}
	byState  = filter{"state", "state"}
)

func (l listing) at(path string) Route {
	query := slices.Clone(l.takes)
	for _, f := range l.filters {
		query = append(query, f.parameter)
	}
	if l.sorts != nil {
		query = append(query, "sort")
	}
	return Route{Method: "GET", Path: path, Query: paged(query...), work: l.work}
}

func (l listing) work(r *request) (http.Handler, error) {
	w, err := r.window()
	if err != nil {
		return nil, err
	}
	order, err := l.orderBy(r.query.Get("sort"))
	if err != nil {
		return nil, err
	}
	var args []*string
	if l.arguments != nil {
		if args, err = l.arguments(r); err != nil {
			return nil, err
		}
	}
	conditions := []string{cmp.Or(l.where, "true")}
	for _, f := range l.filters {
		if value := r.given(f.parameter); value != nil {
			args = append(args, value)
			conditions = append(conditions, fmt.Sprintf("%s = $%d", f.column, len(args)))
		}
	}
	found, err := r.run(w, "SELECT "+cmp.Or(l.columns, "*")+" FROM "+l.from+" WHERE "+strings.Join(conditions, " AND ")+order, args...)
	return ok(found), err
}

func (l listing) orderBy(asked string) (string, error) {
	name, downwards := strings.CutPrefix(asked, "-")
	switch place := slices.Index(l.sorts, name); {
	case asked == "" && l.order == "":
		return "", nil
	case asked == "":
		return " ORDER BY " + l.order, nil
	case place < 0:
		return "", types.Errorf(types.InvalidParameterValue, `cannot sort by "%s"`, name).WithHint("Use one of: " + strings.Join(l.sorts, ", ") + ".")
	case downwards:
		return " ORDER BY " + l.sorts[place] + " DESC NULLS LAST, " + l.order, nil
	default:
		return " ORDER BY " + l.sorts[place] + ", " + l.order, nil
	}
}
