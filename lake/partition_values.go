package lake

import (
	"strconv"

	"github.com/dowser/dowser/types"
)

// Registered reports whether a catalog lists the table's partitions.
func (s *Snapshot) Registered() bool { return len(s.registeredKeys) > 0 }

// PartitionKeys names the partition columns, in the order of a partition's name.
func (s *Snapshot) PartitionKeys() (keys []string) {
	if s.Registered() {
		return s.registeredKeys
	}
	for _, c := range s.Columns {
		if c.Partition {
			keys = append(keys, c.Name)
		}
	}
	return keys
}

// PartitionValues returns a file's value for each of PartitionKeys, as Hive spells it, or as it was registered.
func (s *Snapshot) PartitionValues(f *File) (values []string) {
	if s.Registered() {
		return f.registeredValues
	}
	for i, c := range s.Columns {
		switch {
		case !c.Partition:
		case f.Partition == nil || f.Partition[i].IsNull():
			values = append(values, hiveNull)
		case c.Type.Kind == types.Bool:
			values = append(values, strconv.FormatBool(f.Partition[i].Bool()))
		default:
			values = append(values, string(types.AppendText(nil, f.Partition[i], c.Type, nil)))
		}
	}
	return values
}

// Derived yields the keys and values of a file's partition that are no columns.
func (f *File) Derived(yield func(key, value string) bool) {
	for _, d := range f.derived {
		value := hiveNull
		if !d.Value.IsNull() {
			value = d.Value.Str()
		}
		if !yield(d.Key, value) {
			return
		}
	}
}
