package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
)

// facts are all that is compared of an object, by what a report calls each.
type facts map[string]string

// externalKey is the property by which Hive knows a table as external.
const externalKey = "EXTERNAL"

var (
	// stamped are the properties that a metastore rewrites by itself.
	stamped = []string{catalog.HiveChangeTime, "COLUMN_STATS_ACCURATE"}
	// filledIn are facts that a metastore works out if it is not told, or tells only if so configured. They count where both sides have them.
	filledIn = []string{"property numFiles", "property totalSize", "property numFilesErasureCoded", sketchFact}
)

const sketchFact = "sketch"

// change is a fact that differs. A side that lacks it is nil.
type change struct {
	name string
	a, b *string
}

func (f facts) changes(other facts) (found []change) {
	for _, name := range union([][]string{slices.Collect(maps.Keys(f)), slices.Collect(maps.Keys(other))}) {
		c := change{name, f.lookUp(name), other.lookUp(name)}
		if c.a != nil && c.b != nil && *c.a != *c.b || (c.a == nil) != (c.b == nil) && !slices.Contains(filledIn, name) {
			found = append(found, c)
		}
	}
	return found
}

func (f facts) lookUp(name string) *string {
	if value, ok := f[name]; ok {
		return &value
	}
	return nil
}

// changeNames lists what differs, for a report.
func changeNames(changes []change) string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.name
	}
	return strings.Join(names, ", ")
}

// set leaves out a zero value, which the protocol does not tell from a missing one.
func set[T comparable](f facts, name string, value T) {
	var zero T
	if value != zero {
		f[name] = fmt.Sprint(value)
	}
}

func setList[T any](f facts, name string, list []T) {
	if len(list) > 0 {
		text, _ := json.Marshal(list)
		f[name] = string(text)
	}
}

func (f facts) setProperties(prefix string, properties map[string]string) {
	for key, value := range properties {
		if prefix != "property" || !slices.Contains(stamped, key) {
			f[prefix+" "+key] = value
		}
	}
}

func (f facts) setOwner(name string, kind hive.PrincipalType) {
	set(f, "owner", name)
	if name != "" && kind != hive.PrincipalType_USER {
		set(f, "owner's type", kind)
	}
}

func (f facts) setColumns(prefix string, columns []*hive.FieldSchema) {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
		set(f, "type of "+prefix+" "+c.Name, c.Type)
		set(f, "comment of "+prefix+" "+c.Name, c.Comment)
	}
	set(f, prefix+"s", strings.Join(names, ", "))
}

func (f facts) setStorage(sd *hive.StorageDescriptor) {
	sd = cmp.Or(sd, &hive.StorageDescriptor{})
	f.setColumns("column", sd.Cols)
	set(f, "location", qualified(sd.Location))
	set(f, "input format", sd.InputFormat)
	set(f, "output format", sd.OutputFormat)
	set(f, "compressed", sd.Compressed)
	set(f, "buckets", sd.NumBuckets)
	setList(f, "bucket columns", sd.BucketCols)
	setList(f, "sort columns", sd.SortCols)
	f.setProperties("storage property", sd.Parameters)
	set(f, "stored as folders", sd.GetStoredAsSubDirectories())
	if skew := sd.SkewedInfo; skew != nil {
		setList(f, "skewed columns", skew.SkewedColNames)
		setList(f, "skewed values", skew.SkewedColValues)
	}
	if serde := sd.SerdeInfo; serde != nil {
		set(f, "serde", serde.SerializationLib)
		set(f, "serde's name", serde.Name)
		set(f, "serde's description", serde.GetDescription())
		set(f, "serializer", serde.GetSerializerClass())
		set(f, "deserializer", serde.GetDeserializerClass())
		set(f, "serde's type", serde.GetSerdeType())
		f.setProperties("serde property", serde.Parameters)
	}
}

// qualified spells a location as Hive does when it stores one.
func qualified(location string) string {
	if local := strings.TrimPrefix(location, "file://"); strings.HasPrefix(local, "/") {
		location = "file:" + local
	}
	return strings.TrimRight(location, "/")
}

func databaseFacts(d *hive.Database) facts {
	f := facts{}
	f.setProperties("property", d.Parameters)
	// A metastore makes its default database itself, from its own settings.
	if d.Name != defaultDatabase {
		set(f, "comment", d.Description)
		set(f, "location", qualified(d.LocationUri))
		set(f, "managed location", qualified(d.GetManagedLocationUri()))
		f.setOwner(d.GetOwnerName(), cmp.Or(d.GetOwnerType(), hive.PrincipalType_USER))
	}
	return f
}

func tableFacts(t *hive.Table) facts {
	f := facts{}
	set(f, "type", t.TableType)
	f.setOwner(t.Owner, cmp.Or(t.OwnerType, hive.PrincipalType_USER))
	set(f, "retention", t.Retention)
	set(f, "query", t.ViewOriginalText)
	set(f, "expanded query", t.ViewExpandedText)
	set(f, "rewriting", t.GetRewriteEnabled())
	f.setColumns("partition column", t.PartitionKeys)
	f.setProperties("property", t.Parameters)
	if t.TableType == catalog.HiveExternal {
		delete(f, "property "+externalKey) // The type says it.
	}
	f.setStorage(t.Sd)
	return f
}

func partitionFacts(p *hive.Partition) facts {
	f := facts{}
	f.setProperties("property", p.Parameters)
	f.setStorage(p.Sd)
	return f
}

// partitionChanges is quick for the many partitions that are just the same.
func partitionChanges(a, b *hive.Partition) []change {
	if a.Sd.Equals(b.Sd) && maps.Equal(a.Parameters, b.Parameters) {
		return nil
	}
	return partitionFacts(a).changes(partitionFacts(b))
}

func functionFacts(function *hive.Function) facts {
	f := facts{}
	set(f, "class", function.ClassName)
	set(f, "type", function.FunctionType)
	f.setOwner(function.OwnerName, cmp.Or(function.OwnerType, hive.PrincipalType_USER))
	setList(f, "resources", function.ResourceUris)
	return f
}

func statisticsFacts(s *hive.ColumnStatisticsObj) facts {
	f := facts{}
	set(f, "type", s.ColType)
	switch d := cmp.Or(s.StatsData, &hive.ColumnStatisticsData{}); {
	case d.BooleanStats != nil:
		set(f, "trues", d.BooleanStats.NumTrues)
		set(f, "falses", d.BooleanStats.NumFalses)
		f.setCounts(d.BooleanStats.NumNulls, 0, d.BooleanStats.BitVectors)
	case d.StringStats != nil:
		f.setLengths(d.StringStats.MaxColLen, d.StringStats.AvgColLen)
		f.setCounts(d.StringStats.NumNulls, d.StringStats.NumDVs, d.StringStats.BitVectors)
	case d.BinaryStats != nil:
		f.setLengths(d.BinaryStats.MaxColLen, d.BinaryStats.AvgColLen)
		f.setCounts(d.BinaryStats.NumNulls, 0, d.BinaryStats.BitVectors)
	case d.LongStats != nil:
		setRange(f, d.LongStats.LowValue, d.LongStats.HighValue)
		f.setCounts(d.LongStats.NumNulls, d.LongStats.NumDVs, d.LongStats.BitVectors)
	case d.DoubleStats != nil:
		setRange(f, d.DoubleStats.LowValue, d.DoubleStats.HighValue)
		f.setCounts(d.DoubleStats.NumNulls, d.DoubleStats.NumDVs, d.DoubleStats.BitVectors)
	case d.DecimalStats != nil:
		setRange(f, d.DecimalStats.LowValue, d.DecimalStats.HighValue)
		f.setCounts(d.DecimalStats.NumNulls, d.DecimalStats.NumDVs, d.DecimalStats.BitVectors)
	case d.DateStats != nil:
		setRange(f, d.DateStats.LowValue, d.DateStats.HighValue)
		f.setCounts(d.DateStats.NumNulls, d.DateStats.NumDVs, d.DateStats.BitVectors)
	case d.TimestampStats != nil:
		setRange(f, d.TimestampStats.LowValue, d.TimestampStats.HighValue)
		f.setCounts(d.TimestampStats.NumNulls, d.TimestampStats.NumDVs, d.TimestampStats.BitVectors)
	}
	return f
}

func (f facts) setCounts(nulls, distinct int64, sketch []byte) {
	f["nulls"], f["distinct values"] = strconv.FormatInt(nulls, 10), strconv.FormatInt(distinct, 10)
	// Hive 3 keeps "HL" for no sketch.
	if len(sketch) > len("HL") {
		f[sketchFact] = fmt.Sprintf("%x", sketch)
	}
}

func (f facts) setLengths(longest int64, mean float64) {
	set(f, "greatest length", longest)
	set(f, "mean length", mean)
}

func setRange[T any](f facts, low, high *T) {
	for name, bound := range map[string]*T{"least value": low, "greatest value": high} {
		if bound != nil {
			f[name] = fmt.Sprintf("%+v", *bound)
		}
	}
}
