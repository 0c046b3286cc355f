package catalog

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/types"
)

// partitioned stores a table whose partition columns are c0, c1 and so on.
func partitioned(t *testing.T, s *Store, columnTypes ...string) *Table {
	t.Helper()
	table := tableNamed(fmt.Sprint("t", s.Known().Revision))
	for i, spelling := range columnTypes {
		name := fmt.Sprint("c", i)
		table.Columns, table.PartitionBy = append(table.Columns, Column{Name: name, Type: spelling}), append(table.PartitionBy, name)
	}
	put(t, s, table)
	return table
}

func adding(table *Table, parts ...Partition) func(*Tx) error {
	return func(tx *Tx) error { _, err := tx.AddPartitions(table, parts, false); return err }
}

func add(t *testing.T, s *Store, table *Table, values ...[]string) {
	t.Helper()
	parts := make([]Partition, len(values))
	for i := range values {
		parts[i].Values = values[i]
	}
	change(t, s, adding(table, parts...))
}

// grid returns every combination of so many numbers from 0 in so many columns.
func grid(numbers, columns int) []Partition {
	if columns == 0 {
		return []Partition{{}}
	}
	var parts []Partition
	for _, p := range grid(numbers, columns-1) {
		for i := range numbers {
			parts = append(parts, Partition{Values: append(slices.Clone(p.Values), strconv.Itoa(i))})
		}
	}
	return parts
}

func listed(t *testing.T, s *Store, table *Table, filter *PartitionFilter) (names []string) {
	t.Helper()
	for _, p := range collect(t, s.Partitions(t.Context(), table, filter)) {
		names = append(names, strings.Join(p.Values, "/"))
	}
	return names
}

func TestValuesSortByType(t *testing.T) {
	s := newPlace(t).open()
	for spelling, want := range map[string][]string{
		"integer":                     {"-2147483648", "-100", "-19", "-10", "-9", "0", "1", "01", "9", "10", "100", "101", "", "1.5", "2147483648", "x"},
		"bigint":                      {"-9223372036854775808", "-1", "9223372036854775807"},
		"numeric(38,2)":               {"-" + strings.Repeat("9", 36), "-1.25", "-1.2", "-0.01", "0", "0.1", "1.20", "1.2", "9.99", "10", "NaN"},
		"double precision":            {"-Infinity", "-1e300", "-0.5", "-0", "0", "1e-300", "2", "10", "Infinity", "NaN"},
		"boolean":                     {"false", "true", "maybe"},
		"date":                        {"1969-12-31", "2024-2-1", "2024-10-01", "10000-01-01", "2024-02-30", "today"},
		"timestamp without time zone": {"2024-01-01", "2024-01-01 9:00:00", "2024-01-01 10:00:00", "2024-01-01 10:00:00.5", "now"},
		"timestamp with time zone":    {"2024-01-01 12:00:00+05", "2024-01-01 08:00:00"},
		"character varying(3)":        {"", "\x01", "10", "9", "B", "a", "a ", "ab", "é", "😀"},
		"character(2)":                {"", " ", "a", "a ", "b"},
	} {
		want = append(want, NullPartition)
		table := partitioned(t, s, spelling)
		var values [][]string
		for _, value := range slices.Backward(want) {
			values = append(values, []string{value})
		}
		if add(t, s, table, values...); !slices.Equal(listed(t, s, table, nil), want) {
			t.Errorf("%s: got %q", spelling, listed(t, s, table, nil))
		}
	}
}

func TestFiltersReadTheirValuesByType(t *testing.T) {
	s := newPlace(t).open()
	table := partitioned(t, s, "integer")
	add(t, s, table, []string{"1"}, []string{"01"}, []string{"9"}, []string{"10"}, []string{"x"}, []string{NullPartition})
	for filter, want := range map[*PartitionFilter]string{
		Compare("c0", Equal, "+1"): "1 01", WithValues(table, "01"): "01", WithValues(table, "x"): "x", WithValues(table, "1", "1"): "",
		Compare("c0", Less, "9.5"): "1 01 9", Compare("c0", Greater, "-99999999999"): "1 01 9 10", Compare("c0", NotEqual, "1"): "9 10",
		Compare("c0", IsNull): "x " + NullPartition, Compare("c0", Equal, NullPartition): NullPartition, Compare("c0", NotEqual, NullPartition): "1 01 9 10",
		Compare("c0", Matches, "1|10"): "1 10", Not(Compare("c0", In, "9", "1")): "10", Compare("c0", In): "",
	} {
		if got := strings.Join(listed(t, s, table, filter), " "); got != want {
			t.Errorf("%s: got %q, want %q", filter, got, want)
		}
	}
	for filter, code := range map[*PartitionFilter]types.Code{
		Compare("c0", Less, "x"): types.InvalidTextRepresentation, Compare("no", Equal, "1"): types.UndefinedColumn,
		Compare("c0", Matches, "("): types.InvalidRegularExpression,
	} {
		_, err := s.CountPartitions(t.Context(), table, filter)
		wantCode(t, err, code)
	}
}

func TestPartitionsAreAddedReplacedAndRecorded(t *testing.T) {
	p := newPlace(t)
	s, other := p.open(), p.open()
	table := partitioned(t, s, "date", "text")
	whole := Partition{
		Values: []string{"2024-01-01", "it's"}, Location: "/x", Properties: map[string]string{"a": "", "": "b"},
		Created: time.Unix(7, 0).UTC(), Storage: &HiveStorage{SerDe: "s"},
	}
	plain := Partition{Values: []string{"2024-01-02", ""}}
	change(t, s, adding(table, whole))
	if got, err := other.Partition(t.Context(), table, whole.Values); err != nil || !reflect.DeepEqual(got, &whole) {
		t.Errorf("got %+v, %v", got, err)
	}
	revision := stateOf(t, other).PartitionsRevision(table)
	for code, work := range map[types.Code]func(*Tx) error{
		types.DuplicateObject:       adding(table, plain, plain),
		types.InvalidParameterValue: adding(table, Partition{Values: []string{"2024-01-01"}}),
		types.ProgramLimitExceeded:  adding(table, Partition{Values: []string{"", strings.Repeat("x", maxPartitionBytes+1)}}),
		types.UndefinedObject:       func(tx *Tx) error { return tx.ReplacePartition(table, plain.Values, plain) },
		types.WrongObjectType:       adding(tableNamed("flat"), plain),
	} {
		wantCode(t, s.Change(t.Context(), Actor{}, work), code)
	}
	change(t, s, func(tx *Tx) error {
		added, err := tx.AddPartitions(table, []Partition{whole, plain, plain}, true)
		if len(added) != 1 || added[0].Created != tx.Now {
			t.Errorf("added %+v", added)
		}
		return err
	})
	wantCode(t, s.Change(t.Context(), Actor{}, func(tx *Tx) error { return tx.ReplacePartition(table, plain.Values, whole) }), types.DuplicateObject)
	change(t, s, func(tx *Tx) error {
		return tx.ReplacePartition(table, whole.Values, Partition{Values: []string{"2024-01-03", "z"}})
	})
	if got := listed(t, other, table, Compare("c1", Greater, "a")); !slices.Equal(got, []string{"2024-01-03/z"}) {
		t.Errorf("got %q", got)
	}
	if state := stateOf(t, other); state.PartitionsRevision(table) == revision || state.PartitionCount(table) != 2 {
		t.Errorf("got revision %d and %d partitions", state.PartitionsRevision(table), state.PartitionCount(table))
	}
	history := collect(t, s.History(t.Context(), HistoryFilter{Kind: PartitionKind, ObjectID: table.ID}))
	if len(history) != 3 || history[2].Action != Altered || !strings.Contains(string(history[2].Before), "it's") || !strings.Contains(string(history[2].After), "01-03") {
		t.Errorf("got %+v", history)
	}
}

func TestTheLongestKeyFits(t *testing.T) {
	s := newPlace(t).open()
	table := partitioned(t, s, slices.Repeat([]string{"character(900)"}, maxPartitionColumns)...)
	values := make([]string, maxPartitionColumns)
	for n := uint32(1); len(values[1]) < maxPartitionBytes-1; n = n*1664525 + 1013904223 {
		values[1] += string(rune('!' + n>>24%90))
	}
	values[1] += " "
	if add(t, s, table, values); len(listed(t, s, table, Compare("c1", Equal, values[1]))) != 1 {
		t.Error("it is not found")
	}
}

func TestPartitionsFollowAChangeOfType(t *testing.T) {
	s := newPlace(t).open()
	table := partitioned(t, s, "text", "text")
	add(t, s, table, []string{"10", "10"}, []string{"9", "9"})
	typed := Clone(table)
	typed.Name, typed.Columns[0].Type, typed.Columns[1].Type = "renamed", "integer", "integer"
	put(t, s, typed)
	if got := listed(t, s, typed, Compare("c1", Less, "11")); !slices.Equal(got, []string{"9/9", "10/10"}) {
		t.Errorf("got %q", got)
	}
	wantCode(t, s.Change(t.Context(), Actor{}, adding(table, grid(1, 2)...)), types.SerializationFailure)
	fewer := Clone(typed)
	fewer.PartitionBy = fewer.PartitionBy[:1]
	wantCode(t, s.Change(t.Context(), Actor{}, func(tx *Tx) error { return tx.Put(fewer) }), types.InvalidTableDefinition)
}

func TestDroppedPartitionsAreSweptAndEndAListing(t *testing.T) {
	s := newPlace(t).open()
	kept := partitioned(t, s, "integer", "integer")
	change(t, s, adding(kept, grid(2, 2)...))
	for side, drop := range map[int]func(*Tx, *Table) error{
		72: func(tx *Tx, table *Table) error { _, err := tx.DropPartitions(table, nil); return err },
		33: func(tx *Tx, table *Table) error { return tx.Remove(table) },
	} {
		table := partitioned(t, s, "integer", "integer")
		change(t, s, adding(table, grid(side, 2)...))
		var seen int
		var last error
		for _, last = range s.Partitions(t.Context(), table, nil) {
			if seen++; seen == 1 {
				change(t, s, func(tx *Tx) error { return drop(tx, table) })
			}
		}
		wantCode(t, last, types.SerializationFailure)
		if n, err := s.CountPartitions(t.Context(), table, nil); n != 0 || err != nil || len(listed(t, s, table, nil)) != 0 {
			t.Errorf("got %d, %v", n, err)
		}
	}
	for deadline := time.Now().Add(time.Minute); count(t, s, "abandoned_sets") > 0 && time.Now().Before(deadline); {
		time.Sleep(sweepPause)
	}
	if rows, entries := count(t, s, "partitions"), count(t, s, "partition_values"); rows != 4 || entries != 4 {
		t.Errorf("%d rows and %d entries are left", rows, entries)
	}
	for _, c := range collect(t, s.History(t.Context(), HistoryFilter{Kind: PartitionKind})) {
		var record partitionRecord
		if c.Action == Dropped && (json.Unmarshal(c.Before, &record) != nil || record.Count != 72*72 || len(record.Partitions) != maxRecorded) {
			t.Errorf("the history has %.100s", c.Before)
		}
	}
}

func TestAFilterReadsLittleMoreThanItsResult(t *testing.T) {
	s := newPlace(t).open()
	table := partitioned(t, s, "integer", "integer", "text")
	change(t, s, adding(table, grid(14, 3)...))
	add(t, s, table, []string{"5", "5", "rare"})
	for filter, most := range map[*PartitionFilter]int{
		WithValues(table, "1", "2", "3"):                                       1,
		Or(WithValues(table, "1", "2", "3"), WithValues(table, "9", "9", "9")): 2,
		And(Compare("c0", Equal, "3"), Compare("c1", Less, "2")):               28,
		Compare("c1", Greater, "11"):                                           2 * 196,
		And(Compare("c0", Equal, "3"), Compare("c2", Equal, "3")):              196,
		And(Compare("c0", Greater, "0"), Compare("c2", Matches, "ra.*")):       1,
		And(Compare("c1", Greater, "0"), Compare("c2", Equal, "rare")):         1,
	} {
		check(t, s.read(t.Context(), func(tx *sql.Tx) error {
			listing, err := startScan(tx, table, filter)
			check(t, err)
			n, err := listing.length(tx, listing.set, 1e6)
			if n > most || n == 0 {
				t.Errorf("%s reads %d rows, want at most %d", filter, n, most)
			}
			return err
		}))
	}
}
