package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// PartitionName returns what Hive calls a partition, such as day=2024-01-31/region=eu. It is also its usual path in the table's folder.
func (t *Table) PartitionName(values []string) string { return partitionName(t.PartitionBy, values) }

// PartitionOf returns the name of the partition that holds one of a snapshot's files. It is empty if the table has none.
// After the partition columns come Iceberg's transforms, such as at_day=2024-01-31, which may tell of any column.
func PartitionOf(table *lake.Snapshot, f *lake.File) string {
	keys, values := slices.Clip(table.PartitionKeys()), slices.Clip(table.PartitionValues(f))
	for key, value := range f.Derived {
		keys, values = append(keys, key), append(values, value)
	}
	return partitionName(keys, values)
}

func partitionName(keys, values []string) string {
	var name []byte
	for i, value := range values[:min(len(values), len(keys))] {
		if i > 0 {
			name = append(name, '/')
		}
		name = appendEscaped(append(appendEscaped(name, keys[i]), '='), value)
	}
	return string(name)
}

func appendEscaped(buf []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			buf = fmt.Appendf(buf, "%%%02X", c)
		} else {
			buf = append(buf, c)
		}
	}
	return buf
}

// PartitionNamed returns the values in a PartitionName. Its keys may come in any order and case.
func (t *Table) PartitionNamed(name string) ([]string, error) {
	values, given := make([]string, len(t.PartitionBy)), map[int]bool{}
	segments := strings.Split(name, "/")
	for _, segment := range segments {
		key, value, isPair := strings.Cut(segment, "=")
		key = unescaped(key)
		i := slices.Index(t.PartitionBy, key)
		if i < 0 {
			i = slices.IndexFunc(t.PartitionBy, func(column string) bool { return strings.EqualFold(column, key) })
		}
		if isPair && i >= 0 {
			values[i], given[i] = unescaped(value), true
		}
	}
	if len(given) != len(values) || len(segments) != len(values) {
		return nil, types.Errorf(types.InvalidParameterValue, `"%s" is not the name of a partition of "%s"`, name, t.Name).
			WithHint("A name has the form key=value/key=value, with each partition column once.")
	}
	return values, nil
}

// unescaped leaves a % alone unless two hexadecimal digits follow it, as Hive does.
func unescaped(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		plain = append(plain, c)
	}
	return string(plain)
}

// Columns returns those that the filter looks at, some perhaps more than once.
func (f *PartitionFilter) Columns() (columns []string) {
	if f == nil {
		return nil
	}
	for _, part := range f.parts {
		columns = append(columns, part.Columns()...)
	}
	if f.column != "" {
		columns = append(columns, f.column)
	}
	return columns
}

// Matcher returns the filter as a test of a partition's values, for partitions that are in no Store.
func (f *PartitionFilter) Matcher(t *Table) (func(values []string) bool, error) {
	keys := keyTypesOf(t)
	boxes, err := boxer{t.PartitionBy, keys}.boxes(f, false)
	return func(values []string) bool { return anyHolds(boxes, cellsOf(keys.key(values), len(keys)), values) }, err
}

// SortPartitions puts partitions in the order of their typed values.
func (t *Table) SortPartitions(parts []Partition) {
	keys, rows := keyTypesOf(t), make([]keyed, len(parts))
	for i, p := range parts {
		rows[i] = keyed{keys.key(p.Values), p}
	}
	slices.SortFunc(rows, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	for i, row := range rows {
		parts[i] = row.Partition
	}
}

// Clone returns a deep copy.
func (p Partition) Clone() Partition {
	clone, _ := unpack(p.pack(), len(p.Values)) // It reads what it has just written.
	return clone
}
