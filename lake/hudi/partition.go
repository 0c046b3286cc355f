package hudi

import (
	"net/url"
	"strings"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// nullPartition is the folder value that stands for NULL.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// withPathColumns adds the partition columns that a commit's schema may leave out as its
// files do. They have the types that the table was created with, or else are text.
func (s *settings) withPathColumns(columns []format.Field) ([]format.Field, error) {
	for _, name := range s.pathColumns {
		if indexOf(columns, name) >= 0 {
			continue
		}
		column := named(name, format.Field{Type: types.Of(types.Text)})
		if s.firstSchema != "" {
			first, err := parseSchema(s.firstSchema)
			if err != nil {
				return nil, err
			}
			if i := indexOf(first, name); i >= 0 {
				column = first[i]
			}
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// partitionValues returns the values that only a partition's path holds, by their places among the columns.
func (s *settings) partitionValues(partition string, columns []format.Field) (map[int]types.Value, error) {
	if len(s.pathColumns) == 0 {
		return nil, nil
	}
	texts := []string{partition} // A lone column's value may have slashes.
	if len(s.pathColumns) > 1 {
		texts = strings.Split(partition, "/")
	}
	if len(texts) != len(s.pathColumns) {
		return nil, unsupported("partition %q does not have one folder for each of the columns %s, which its files leave out",
			partition, strings.Join(s.pathColumns, ", "))
	}
	values := map[int]types.Value{}
	for i, name := range s.pathColumns {
		at := indexOf(columns, name)
		var err error
		if values[at], err = s.partitionValue(texts[i], name, columns[at].Type); err != nil {
			return nil, unsupported("partition %q does not give a value of column %q, which its files leave out: %v", partition, name, err)
		}
	}
	return values, nil
}

func (s *settings) partitionValue(text, name string, t types.Type) (_ types.Value, err error) {
	if s.hiveStyle {
		text = strings.TrimPrefix(text, name+"=")
	}
	if s.escaped {
		if text, err = url.PathUnescape(text); err != nil {
			return types.Null, err
		}
	}
	switch {
	case text == nullPartition:
		return types.Null, nil
	case t.Kind == types.Text || t.Kind == types.Bool || t.Kind == types.Date || t.Kind.IsNumber():
		return types.Parse(text, t, nil)
	}
	return types.Null, unsupported("values of type %s have no one spelling in a path", t)
}
