package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
)

var (
	profileSorts = []string{"bytes", "files", "small_share", "old_bytes", "growth_per_day", "reads_30d", "last_access"}

	profiles = listing{
		from: "dowser.profile", where: "partition IS NULL", filters: []filter{bySchema, byTable}, sorts: profileSorts, order: "schema_name, table_name",
	}
	partitionProfiles = listing{
		from: "dowser.profile", where: "schema_name = $1 AND table_name = $2 AND partition IS NOT NULL", sorts: profileSorts, order: "partition",
		arguments: func(r *request) ([]*string, error) {
			_, err := r.run(allRows, "SELECT $1::text::regclass", r.qualified("table")) // A table that is missing must not seem to have no partitions.
			return []*string{r.path("schema"), r.path("table")}, err
		},
	}
	growth      = listing{from: "dowser.growth", filters: []filter{bySchema, byTable}, sorts: []string{"day"}, order: "day, schema_name, table_name"}
	totalGrowth = listing{
		from: `(SELECT day, sum(bytes)::int8 AS bytes, sum(files)::int8 AS files, sum(growth_bytes)::int8 AS growth_bytes, sum(growth_files)::int8 AS growth_files
			FROM dowser.growth GROUP BY day) days`,
		sorts: []string{"day"}, order: "day",
	}
	rules = listing{from: "dowser.rules", filters: []filter{bySchema, byTable}, order: "name"}
	jobs  = listing{from: "dowser.jobs", filters: []filter{bySchema, byTable, byState}, order: "started DESC, id DESC"}
)

// options are the named arguments of a procedure, which decides what they may be.
type options map[string]string

var optionName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,62}$`)

// call returns the CALL of a procedure with some arguments in order, and then the options.
func (o options) call(procedure string, args ...*string) (string, []*string, error) {
	var places []string
	for i := range args {
		places = append(places, fmt.Sprintf("$%d", i+1))
	}
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if !optionName.MatchString(name) {
			return "", nil, types.Errorf(types.InvalidName, `"%s" is not the name of an option`, name)
		}
		args = append(args, new(o[name]))
		places = append(places, fmt.Sprintf("%s => $%d", parser.Quote(name), len(args)))
	}
	return "CALL " + procedure + "(" + strings.Join(places, ", ") + ")", args, nil
}

func noticesReply(status int, done page) http.Handler {
	return jsonReply(status, map[string][]*message{"notices": done.Notices})
}

func required(name, value string) error {
	if value == "" {
		return missing(name)
	}
	return nil
}

func createRule(r *request) (http.Handler, error) {
	var given struct {
		Name, Schema, Table, Action string
		Options                     options
	}
	if err := r.decode(&given); err != nil {
		return nil, err
	}
	sql, args, err := given.Options.call("dowser.create_rule", &given.Name, qualified(given.Schema, given.Table), &given.Action)
	if err = cmp.Or(required("name", given.Name), required("schema", given.Schema), required("table", given.Table), required("action", given.Action), err); err != nil {
		return nil, err
	}
	done, err := r.run(fullPage, sql, args...)
	return noticesReply(http.StatusCreated, done), err
}

// onRule is the work of calling a procedure with the rule in the path.
func onRule(procedure string) func(*request) (http.Handler, error) {
	return func(r *request) (http.Handler, error) {
		done, err := r.run(fullPage, "CALL "+procedure+"($1)", r.path("rule"))
		return noticesReply(http.StatusOK, done), err
	}
}

// ruleRun is what a run keeps to.
type ruleRun struct{ Partition *string }

func tryRule(r *request) (http.Handler, error) {
	var given ruleRun
	w, err := r.window()
	if err = cmp.Or(err, r.decode(&given)); err != nil {
		return nil, err
	}
	steps, err := r.run(w, "CALL dowser.run_rule($1, dry_run => true, partition => $2)", r.path("rule"), given.Partition)
	return ok(steps), err
}

func runRule(r *request) (http.Handler, error) {
	var given ruleRun
	if err := r.decode(&given); err != nil {
		return nil, err
	}
	name := r.path("rule")
	return r.beginTask("run rule "+*name, "CALL dowser.run_rule($1, dry_run => false, partition => $2)", name, given.Partition)
}

func restorePartition(r *request) (http.Handler, error) {
	var given struct {
		Partition *string
		Options   options
	}
	if err := r.decode(&given); err != nil {
		return nil, err
	}
	table := r.qualified("table")
	sql, args, err := given.Options.call("dowser.restore_partition", table, given.Partition)
	if err != nil {
		return nil, err
	}
	return r.beginTask("restore "+*table, sql, args...)
}
