package pgcatalog

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

const utf8Encoding = 6

// operatorFamilyOID is also in relations.txt, as the family of the one operator class.
const operatorFamilyOID = 1976

// entry is a row of a small table that never changes.
type entry struct {
	oid        uint32
	name, kind string
}

var started = time.Now()

// serveEntries serves a table of entries. The column for their kind may be empty.
func serveEntries(table, nameColumn, kindColumn string, entries ...entry) {
	serve(table, fixed(entries...), model.Cells[entry]{
		"oid":      func(e entry) value { return oid(e.oid) },
		nameColumn: func(e entry) value { return name(e.name) },
		kindColumn: func(e entry) value { return model.Text(e.kind) },
	})
}

func init() {
	serveEntries("pg_am", "amname", "amtype", entry{heapOID, "heap", "t"}, entry{btreeOID, "btree", "i"},
		entry{skippingOID, "skipping", "i"}, entry{zorderOID, "zorder", "i"})
	serveCollations()
	serveEntries("pg_opclass", "opcname", "", entry{oid: operatorClassOID, name: "default_ops"})
	serveEntries("pg_opfamily", "opfname", "", entry{oid: operatorFamilyOID, name: "default_ops"})
	serveEntries("pg_tablespace", "spcname", "", entry{oid: 1663, name: "pg_default"})

	fallible("version", "-> text", func(m *model.Model, _ []value) (value, error) {
		version, err := m.Session.Setting("server_version")
		version, _, _ = strings.Cut(version, " ")
		return model.Text(fmt.Sprintf("PostgreSQL %s (Dowser) on %s-%s, compiled by %s, 64-bit", version, runtime.GOARCH, runtime.GOOS, runtime.Version())), err
	})
	constant("pg_postmaster_start_time pg_conf_load_time", "-> timestamptz", model.Time(started))
	constant("pg_is_in_recovery pg_jit_available", "-> bool", types.NewBool(false))
	constant("getdatabaseencoding pg_client_encoding", "-> name", name("UTF8"))
	function("pg_encoding_to_char", "int4 -> name", func(_ *model.Model, args []value) value {
		return name(map[int64]string{0: "SQL_ASCII", utf8Encoding: "UTF8"}[args[0].Int()])
	})
	function("pg_char_to_encoding", "name -> int4", func(_ *model.Model, args []value) value {
		if number, known := map[string]int{"SQL_ASCII": 0, "UTF8": utf8Encoding, "UTF-8": utf8Encoding}[strings.ToUpper(args[0].Str())]; known {
			return model.Int(number)
		}
		return model.Int(-1)
	})
	function("pg_collation_is_visible", "oid -> bool", func(_ *model.Model, args []value) value {
		return trueOrNull(slices.ContainsFunc(collations, func(c collation) bool { return c.oid == oidOf(args[0]) }))
	})
	function("pg_opclass_is_visible", "oid -> bool", func(_ *model.Model, args []value) value {
		return trueOrNull(oidOf(args[0]) == operatorClassOID)
	})
	function("pg_opfamily_is_visible", "oid -> bool", func(_ *model.Model, args []value) value {
		return trueOrNull(oidOf(args[0]) == operatorFamilyOID)
	})
	setOf("pg_get_keywords", "", "word text, catcode char, barelabel bool, catdesc text, baredesc text", keywordRows)
	setOf("pg_options_to_table", "text[]", "option_name text, option_value text", optionRows)
	defineAbsent()
}

// defineAbsent adds the functions that describe objects of which Dowser has none.
func defineAbsent() {
	constant("pg_get_constraintdef pg_get_triggerdef", "oid -> text; oid, bool -> text", types.Null)
	constant("pg_get_partition_constraintdef pg_get_statisticsobjdef pg_get_statisticsobjdef_columns", "oid -> text", types.Null)
	constant("pg_get_serial_sequence", "text, text -> text", types.Null)
	constant("pg_relation_filepath", "regclass -> text", types.Null)
	constant("pg_partition_root", "regclass -> regclass", types.Null)
	constant("pg_statistics_obj_is_visible pg_operator_is_visible pg_conversion_is_visible pg_ts_config_is_visible"+
		" pg_ts_dict_is_visible pg_ts_parser_is_visible pg_ts_template_is_visible", "oid -> bool", types.Null)
	constant("pg_tablespace_location", "oid -> text", model.Text(""))
	constant("pg_my_temp_schema", "-> oid", oid(0))
	constant("pg_is_other_temp_schema", "oid -> bool", types.NewBool(false))
	constant("pg_blocking_pids", "int4 -> int4[]", types.NewNested(types.Array, nil))
	constant("pg_advisory_unlock_all", "-> void", void)

	none := func([]value) []value { return nil }
	setOf("pg_available_extensions", "", "name name, default_version text, comment text", none)
	setOf("pg_partition_tree", "regclass", "relid regclass, parentrelid regclass, isleaf bool, level int4", none)
	define(builtin.SetReturning, "pg_partition_ancestors", "regclass -> regclass[]", model.Function{
		Call: func(*model.Model, []value) (value, error) { return types.NewNested(types.Array, nil), nil },
	})
}

var keywordKinds = map[pg.KeywordKind][2]string{
	pg.KeywordKind_UNRESERVED_KEYWORD:     {"U", "unreserved"},
	pg.KeywordKind_COL_NAME_KEYWORD:       {"C", "unreserved (cannot be function or type name)"},
	pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD: {"T", "reserved (can be function or type name)"},
	pg.KeywordKind_RESERVED_KEYWORD:       {"R", "reserved"},
}

func keywordRows([]value) []value {
	var rows []value
	for _, word := range slices.Sorted(maps.Keys(parser.Keywords())) {
		parsed, err := pg.Parse("SELECT 1 " + word)
		bare, label := err == nil && parsed.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Name == word, "requires AS"
		if bare {
			label = "can be bare label"
		}
		kind := keywordKinds[parser.Keywords()[word]]
		rows = append(rows, row(model.Text(word), model.Text(kind[0]), types.NewBool(bare), model.Text(kind[1]), model.Text(label)))
	}
	return rows
}

func optionRows(args []value) []value {
	var rows []value
	for _, option := range args[0].Items() {
		key, setting, _ := strings.Cut(option.Str(), "=")
		rows = append(rows, row(model.Text(key), textOrNull(setting)))
	}
	return rows
}
