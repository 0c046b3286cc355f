package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/dowser/dowser/exec/emit"
)

const ordersPerScale = 1_500_000

// orderBook has TPC-H's orders with their customers' details, in the order of their dates, as they would have
// arrived. So no other column is clustered. It has 1,000 files, or fewer below scale 0.1.
func (r *rig) orderBook() (lake, error) {
	source, err := r.source()
	if err != nil {
		return lake{}, err
	}
	l, rows := lake{dir: filepath.Join(r.dir, "order-book"), parts: source.parts}, int(ordersPerScale*r.scale)
	return l, kept(l.dir, func(dir string) error {
		if err := os.Mkdir(filepath.Join(dir, "orders"), 0o755); err != nil {
			return err
		}
		bare, err := r.duckDB(source, 0)
		if err != nil {
			return err
		}
		defer bare.Close()
		err = bare.Exec(r.ctx, "CREATE TABLE book AS SELECT orders.*, c_name, c_address, c_phone, c_mktsegment "+
			"FROM orders JOIN customer ON c_custkey = o_custkey ORDER BY o_orderdate, hash(o_orderkey)")
		for file, files := 0, min(1000, max(1, rows/150)); file < files && err == nil; file++ {
			err = bare.Exec(r.ctx, fmt.Sprintf("COPY (FROM book WHERE rowid >= %d AND rowid < %d) TO %s (FORMAT parquet)",
				rows*file/files, rows*(file+1)/files, emit.String(filepath.Join(dir, "orders", fmt.Sprintf("part-%04d.parquet", file)))))
		}
		return err
	})
}

// bloomShare is how much of its table's bytes the bloom index may take.
const bloomShare = 0.02

func bloomLookup(r *rig) ([]outcome, error) {
	return r.kindDuel("order_ids ON orders USING skipping (o_orderkey bloom (false_positive_rate = 0.004))", bloomShare, func(lake) string {
		// Of every 32 keys, the first 8 are used.
		n := 1 + rand.IntN(int(ordersPerScale*r.scale))
		return fmt.Sprint("SELECT * FROM orders WHERE o_orderkey = ", n/8*32+n%8)
	})
}

// zorderRanges asks for the rows between two neighbouring percentiles, of each key in turn.
func zorderRanges(r *rig) (outcomes []outcome, err error) {
	l, err := r.orderBook()
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"o_custkey", "o_totalprice"} {
		bounds, err := r.percentiles(l, key)
		if err != nil {
			return nil, err
		}
		one, err := r.kindDuel("by_both ON orders USING zorder (o_custkey, o_totalprice) INCLUDE (o_orderkey, o_orderdate)", 1, func(lake) string {
			i := rand.IntN(len(bounds) - 1)
			return fmt.Sprintf("SELECT count(*), sum(o_totalprice), max(o_custkey), max(o_orderkey), min(o_orderdate) FROM orders WHERE %s >= %s AND %[1]s < %[3]s",
				key, bounds[i], bounds[i+1])
		})
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, one...)
	}
	return outcomes, nil
}

// percentiles returns 101 values of a column of the order book, from its least to its greatest.
func (r *rig) percentiles(l lake, column string) ([]string, error) {
	bare, err := r.duckDB(l, 0)
	if err != nil {
		return nil, err
	}
	defer bare.Close()
	shares := make([]string, 101)
	for i := range shares {
		shares[i] = fmt.Sprint(float64(i) / 100)
	}
	answer, err := bare.Ask(r.ctx, fmt.Sprintf("SELECT unnest(quantile_disc(%s, [%s])) FROM orders", column, strings.Join(shares, ", ")))
	var values []string
	for _, row := range answer.Rows {
		values = append(values, row[0])
	}
	return values, err
}

// dashboard groups more coarsely than its view does, and filters by one of the view's keys.
func dashboard(r *rig) ([]outcome, error) {
	const view = "CREATE MATERIALIZED VIEW monthly_sales AS SELECT extract(year FROM o_orderdate) AS year, extract(month FROM o_orderdate) AS month, " +
		"c_mktsegment, o_orderpriority, count(*) AS orders, sum(o_totalprice) AS total, avg(o_totalprice) AS mean, max(o_totalprice) AS largest " +
		"FROM orders GROUP BY 1, 2, 3, 4"
	segments := []string{"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"}
	return r.kindDuel(view, 1, func(lake) string {
		return "SELECT extract(year FROM o_orderdate), o_orderpriority, count(*), sum(o_totalprice), avg(o_totalprice), max(o_totalprice) FROM orders " +
			"WHERE c_mktsegment <> '" + segments[rand.IntN(len(segments))] + "' GROUP BY 1, 2 ORDER BY 1, 2"
	})
}

// kindDuel times statements on the order book with one index, which may take up to a share of the table's bytes.
func (r *rig) kindDuel(index string, maxShare float64, query func(lake) string) ([]outcome, error) {
	d := duel{lake: (*rig).orderBook, indexes: []string{index}, query: query, perRun: 3, warmUp: 10, unindexed: true}
	outcomes, err := d.measure(r)
	if err != nil {
		return nil, err
	}
	l, err := r.orderBook()
	if err != nil {
		return nil, err
	}
	share, err := r.space(l, d.indexes)
	outcomes[0].Note += fmt.Sprintf(" The index takes %s%% of the table's bytes.", figure(100*share))
	outcomes[0].Void = share >= maxShare
	return outcomes, err
}
