package dump

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	hive "github.com/beltran/gohive/hive_metastore"
)

// GetTableStatisticsReq returns the statistics of those of a table's columns that have any.
func (d *Dump) GetTableStatisticsReq(ctx context.Context, request *hive.TableStatsRequest) (*hive.TableStatsResult_, error) {
	q := d.read(ctx)
	found := q.statistics(q.parts("TAB_COL_STATS", q.table(request.DbName, request.TblName)), request.ColNames)
	return &hive.TableStatsResult_{TableStats: found}, q.err
}

// GetPartitionsStatisticsReq does the same for partitions.
func (d *Dump) GetPartitionsStatisticsReq(ctx context.Context, request *hive.PartitionsStatsRequest) (*hive.PartitionsStatsResult_, error) {
	q := d.read(ctx)
	partitions := q.partitions(q.table(request.DbName, request.TblName), request.PartNames)
	rows, found := q.related("PART_COL_STATS", partitions, "PART_ID"), map[string][]*hive.ColumnStatisticsObj{}
	for _, p := range partitions {
		if list := q.statistics(rows[p.int64("PART_ID")], request.ColNames); len(list) > 0 {
			found[p.text("PART_NAME")] = list
		}
	}
	return &hive.PartitionsStatsResult_{PartStats: found}, q.err
}

func (q *reading) statistics(rows []row, columns []string) []*hive.ColumnStatisticsObj {
	rows = slices.DeleteFunc(rows, func(r row) bool { return !slices.Contains(columns, r.text("COLUMN_NAME")) })
	return mapped(rows, func(r row) *hive.ColumnStatisticsObj {
		return &hive.ColumnStatisticsObj{ColName: r.text("COLUMN_NAME"), ColType: r.text("COLUMN_TYPE"), StatsData: q.statisticsData(r)}
	})
}

func (q *reading) statisticsData(r row) *hive.ColumnStatisticsData {
	nulls, distinct := r.int64("NUM_NULLS"), r.int64("NUM_DISTINCTS")
	var sketch []byte
	if r.has("BIT_VECTOR") {
		sketch = []byte(r.text("BIT_VECTOR"))
	}
	data := &hive.ColumnStatisticsData{}
	switch base, _, _ := strings.Cut(strings.ToLower(r.text("COLUMN_TYPE")), "("); base {
	case "boolean":
		data.BooleanStats = &hive.BooleanColumnStatsData{NumTrues: r.int64("NUM_TRUES"), NumFalses: r.int64("NUM_FALSES"), NumNulls: nulls}
	case "string", "varchar", "char":
		data.StringStats = &hive.StringColumnStatsData{
			MaxColLen: r.int64("MAX_COL_LEN"), AvgColLen: r.float("AVG_COL_LEN"), NumNulls: nulls, NumDVs: distinct, BitVectors: sketch,
		}
	case "binary":
		data.BinaryStats = &hive.BinaryColumnStatsData{MaxColLen: r.int64("MAX_COL_LEN"), AvgColLen: r.float("AVG_COL_LEN"), NumNulls: nulls}
	case "tinyint", "smallint", "int", "bigint", "timestamp":
		data.LongStats = &hive.LongColumnStatsData{
			LowValue: optional(r, "LONG_LOW_VALUE", row.int64), HighValue: optional(r, "LONG_HIGH_VALUE", row.int64),
			NumNulls: nulls, NumDVs: distinct, BitVectors: sketch,
		}
	case "float", "double":
		data.DoubleStats = &hive.DoubleColumnStatsData{
			LowValue: optional(r, "DOUBLE_LOW_VALUE", row.float), HighValue: optional(r, "DOUBLE_HIGH_VALUE", row.float),
			NumNulls: nulls, NumDVs: distinct, BitVectors: sketch,
		}
	case "decimal":
		data.DecimalStats = &hive.DecimalColumnStatsData{
			LowValue: optional(r, "BIG_DECIMAL_LOW_VALUE", q.decimal), HighValue: optional(r, "BIG_DECIMAL_HIGH_VALUE", q.decimal),
			NumNulls: nulls, NumDVs: distinct, BitVectors: sketch,
		}
	case "date":
		date := func(r row, column string) hive.Date { return hive.Date{DaysSinceEpoch: r.int64(column)} }
		data.DateStats = &hive.DateColumnStatsData{
			LowValue: optional(r, "LONG_LOW_VALUE", date), HighValue: optional(r, "LONG_HIGH_VALUE", date),
			NumNulls: nulls, NumDVs: distinct, BitVectors: sketch,
		}
	default:
		q.damaged("Hive keeps no statistics of the type %q", r.text("COLUMN_TYPE"))
	}
	return data
}

// decimal reads a number as Java's BigDecimal prints it.
func (q *reading) decimal(r row, column string) hive.Decimal {
	mantissa, exponent, _ := strings.Cut(strings.ToUpper(r.text(column)), "E")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
	shift, err := strconv.ParseInt(cmp.Or(exponent, "0"), 10, 16)
	scale := int64(len(fraction)) - shift
	if !ok || err != nil || scale > math.MaxInt16 {
		q.damaged("%s %.60q is no decimal", column, r.text(column))
		return hive.Decimal{}
	}
	return hive.Decimal{Unscaled: twosComplement(unscaled), Scale: int16(scale)}
}

// twosComplement returns n in the fewest bytes, the highest first.
func twosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	encoded := twosComplement(new(big.Int).Not(n))
	for i := range encoded {
		encoded[i] = ^encoded[i]
	}
	return encoded
}
