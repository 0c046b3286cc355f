package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
)

// gridTable is the partitioned table of the catalog's cases, in Hive's database "default".
const gridTable = "sales"

// grid is a table with a partition for each day and shop.
type grid struct{ days, shops int }

// gridOf has about so many partitions.
func gridOf(partitions float64) grid {
	partitions = max(partitions, 100)
	shops := math.Pow(10, math.Floor(math.Log10(partitions)/2))
	return grid{days: int(math.Round(partitions / shops)), shops: int(shops)}
}

func (g grid) size() int { return g.days * g.shops }

const firstDay = "2000-01-01"

func dayNumbered(n int) string {
	first, _ := time.Parse(time.DateOnly, firstDay)
	return first.AddDate(0, 0, n).Format(time.DateOnly)
}

func nameOf(day, shop int) string { return fmt.Sprintf("day=%s/shop=%d", dayNumbered(day), shop) }

// patch is some days of some shops, and a filter for them that both SQL and Hive read. That of the whole grid is empty.
type patch struct {
	day, days, shop, shops int
	filter                 string
}

func (p patch) size() int { return p.days * p.shops }

func (g grid) whole() patch { return patch{days: g.days, shops: g.shops} }

func (g grid) one(dice *rand.Rand) patch {
	p := patch{day: dice.IntN(g.days), days: 1, shop: dice.IntN(g.shops), shops: 1}
	p.filter = fmt.Sprintf("day = '%s' and shop = %d", dayNumbered(p.day), p.shop)
	return p
}

// someDays draws ranges of the first column, each with a share of the partitions.
func (g grid) someDays(share float64) func(*rand.Rand) patch {
	return func(dice *rand.Rand) patch {
		p := patch{days: max(1, int(share*float64(g.days))), shops: g.shops}
		p.day = dice.IntN(g.days - p.days + 1)
		p.filter = fmt.Sprintf("day >= '%s' and day < '%s'", dayNumbered(p.day), dayNumbered(p.day+p.days))
		return p
	}
}

// someShops is someDays for the second column.
func (g grid) someShops(share float64) func(*rand.Rand) patch {
	return func(dice *rand.Rand) patch {
		p := patch{days: g.days, shops: max(1, int(share*float64(g.shops)))}
		p.shop = dice.IntN(g.shops - p.shops + 1)
		p.filter = fmt.Sprintf("shop >= %d and shop < %d", p.shop, p.shop+p.shops)
		return p
	}
}

// describe returns the table as a client of a metastore would make it.
func describe(location string) *hms.Table {
	return &hms.Table{
		DbName: "default", TableName: gridTable, TableType: "EXTERNAL_TABLE", Parameters: map[string]string{"EXTERNAL": "TRUE"},
		PartitionKeys: []*hms.FieldSchema{{Name: "day", Type: "string"}, {Name: "shop", Type: "int"}},
		Sd: &hms.StorageDescriptor{
			Location: location, Cols: []*hms.FieldSchema{{Name: "item", Type: "bigint"}, {Name: "price", Type: "double"}},
			InputFormat:  "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
			OutputFormat: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
			SerdeInfo:    &hms.SerDeInfo{SerializationLib: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"},
		},
	}
}

// partitions returns those of some days, under a table's location.
func (g grid) partitions(location string, from, to int) (list []catalog.Partition) {
	properties := map[string]string{"numFiles": "1"}
	for day := from; day < to; day++ {
		for shop := range g.shops {
			list = append(list, catalog.Partition{
				Values: []string{dayNumbered(day), strconv.Itoa(shop)}, Location: location + "/" + nameOf(day, shop), Properties: properties,
			})
		}
	}
	return list
}
