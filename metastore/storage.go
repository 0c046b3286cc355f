package metastore

import (
	"maps"
	"reflect"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
)

// storageOf is the form in which a descriptor is kept. It has nothing that is empty and not nil, so that two can be compared.
func storageOf(sd *hms.StorageDescriptor) catalog.HiveStorage {
	serde, skew := valueOf(sd.SerdeInfo), valueOf(sd.SkewedInfo)
	return catalog.HiveStorage{
		Columns: mapped(sd.Cols, columnOf), InputFormat: sd.InputFormat, OutputFormat: sd.OutputFormat,
		SerDe: serde.SerializationLib, SerDeName: serde.Name, SerDeParameters: copied(serde.Parameters),
		Parameters: copied(sd.Parameters), Compressed: sd.Compressed, Subdirectories: valueOf(sd.StoredAsSubDirectories),
		Buckets: sd.NumBuckets, BucketColumns: mapped(sd.BucketCols, same),
		SortColumns: mapped(sd.SortCols, func(o *hms.Order) catalog.HiveOrder {
			return catalog.HiveOrder{Column: o.Col, Descending: o.Order == 0}
		}),
		SkewedColumns: mapped(skew.SkewedColNames, same), SkewedValues: mapped(skew.SkewedColValues, same),
	}
}

// descriptor is the inverse of storageOf.
func descriptor(s catalog.HiveStorage, location string) *hms.StorageDescriptor {
	sd := &hms.StorageDescriptor{
		Cols: mapped(s.Columns, fieldOf), Location: location, InputFormat: s.InputFormat, OutputFormat: s.OutputFormat,
		SerdeInfo:  &hms.SerDeInfo{Name: s.SerDeName, SerializationLib: s.SerDe, Parameters: writable(s.SerDeParameters)},
		Parameters: writable(s.Parameters), Compressed: s.Compressed, StoredAsSubDirectories: &s.Subdirectories,
		NumBuckets: s.Buckets, BucketCols: mapped(s.BucketColumns, same),
		SortCols: mapped(s.SortColumns, func(o catalog.HiveOrder) *hms.Order {
			if o.Descending {
				return &hms.Order{Col: o.Column}
			}
			return &hms.Order{Col: o.Column, Order: 1}
		}),
	}
	if len(s.SkewedColumns) > 0 {
		sd.SkewedInfo = &hms.SkewedInfo{SkewedColNames: s.SkewedColumns, SkewedColValues: s.SkewedValues}
	}
	return sd
}

// ownStorage returns what a partition must keep of its descriptor. That is nil if it has none, or the table's.
func ownStorage(sd *hms.StorageDescriptor, table catalog.HiveStorage) *catalog.HiveStorage {
	if sd == nil {
		return nil
	}
	own := storageOf(sd)
	if own.Columns == nil || reflect.DeepEqual(own.Columns, table.Columns) {
		own.Columns, table.Columns = nil, nil
	}
	if reflect.DeepEqual(own, table) || own.InputFormat == "" && own.SerDe == "" {
		return nil
	}
	return &own
}

func columnOf(f *hms.FieldSchema) catalog.HiveColumn {
	return catalog.HiveColumn{Name: strings.ToLower(f.Name), Type: f.Type, Comment: f.Comment}
}

func fieldOf(c catalog.HiveColumn) *hms.FieldSchema {
	return &hms.FieldSchema{Name: c.Name, Type: c.Type, Comment: c.Comment}
}

func same[T any](value T) T { return value }

// copied returns a copy of a map, or nil for an empty one.
func copied(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	return maps.Clone(m)
}

// writable returns a copy of a map that is never nil.
func writable(m map[string]string) map[string]string {
	clone := make(map[string]string, len(m))
	maps.Copy(clone, m)
	return clone
}

// withEntry sets a key of a map that may be nil, unless the value is empty.
func withEntry(m map[string]string, key, value string) map[string]string {
	if value == "" {
		return m
	}
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}
