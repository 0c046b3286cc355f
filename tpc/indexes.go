package tpc

// Indexes returns the indexes that suit the suite's queries. Each is what follows CREATE INDEX, and begins with its name.
//
// They are on the dates that reports filter by and on foreign keys, and include the measures that go with those.
// An index that serves ranges has one bucket, so that a range lies in one place.
func (s Suite) Indexes() []string {
	if s == DS {
		return []string{
			"store_sales_by_item ON store_sales (ss_item_sk) INCLUDE (ss_sold_date_sk, ss_store_sk, ss_customer_sk, ss_ticket_number, " +
				"ss_quantity, ss_list_price, ss_sales_price, ss_ext_sales_price, ss_net_profit)",
			"store_sales_by_date ON store_sales (ss_sold_date_sk) INCLUDE (ss_item_sk, ss_store_sk, ss_customer_sk, ss_addr_sk, ss_hdemo_sk, " +
				"ss_ticket_number, ss_quantity, ss_list_price, ss_sales_price, ss_ext_sales_price, ss_net_paid, ss_net_profit) WITH (buckets = 1)",
			"catalog_sales_by_item ON catalog_sales (cs_item_sk) INCLUDE (cs_sold_date_sk, cs_bill_customer_sk, cs_order_number, " +
				"cs_quantity, cs_list_price, cs_sales_price, cs_ext_sales_price, cs_ext_discount_amt)",
			"web_sales_by_item ON web_sales (ws_item_sk) INCLUDE (ws_sold_date_sk, ws_bill_customer_sk, ws_order_number, " +
				"ws_quantity, ws_list_price, ws_sales_price, ws_ext_sales_price, ws_ext_discount_amt)",
			"inventory_by_item ON inventory (inv_item_sk) INCLUDE (inv_date_sk, inv_warehouse_sk, inv_quantity_on_hand)",
		}
	}
	return []string{
		"lineitem_by_shipdate ON lineitem (l_shipdate) INCLUDE (l_orderkey, l_partkey, l_suppkey, " +
			"l_quantity, l_extendedprice, l_discount, l_tax, l_returnflag, l_linestatus) WITH (buckets = 1)",
		"lineitem_by_order ON lineitem (l_orderkey) INCLUDE (l_partkey, l_suppkey, " +
			"l_quantity, l_extendedprice, l_discount, l_commitdate, l_receiptdate) WITH (buckets = 1)",
		"lineitem_by_part ON lineitem (l_partkey) INCLUDE (l_orderkey, l_suppkey, l_quantity, l_extendedprice, l_discount, l_shipdate)",
		"lineitem_by_supplier ON lineitem (l_suppkey) INCLUDE (l_orderkey, l_extendedprice, l_discount, l_commitdate, l_receiptdate)",
		"lineitem_by_mode ON lineitem (l_shipmode, l_receiptdate) INCLUDE (l_orderkey, l_shipdate, l_commitdate) WITH (buckets = 1)",
		"lineitem_by_handling ON lineitem (l_shipinstruct, l_shipmode) INCLUDE (l_partkey, l_quantity, l_extendedprice, l_discount) WITH (buckets = 1)",
		"lineitem_by_flag ON lineitem (l_returnflag, l_orderkey) INCLUDE (l_extendedprice, l_discount) WITH (buckets = 1)",
		"orders_by_date ON orders (o_orderdate) INCLUDE (o_orderkey, o_custkey, o_orderpriority, o_shippriority) WITH (buckets = 1)",
		"orders_by_customer ON orders (o_custkey) INCLUDE (o_orderkey, o_comment)",
		"partsupp_by_supplier ON partsupp (ps_suppkey) INCLUDE (ps_partkey, ps_availqty, ps_supplycost)",
		"part_by_size ON part (p_size) INCLUDE (p_partkey, p_mfgr, p_brand, p_type, p_container) WITH (buckets = 1)",
		"part_by_type ON part (p_type) INCLUDE (p_partkey) WITH (buckets = 1)",
		"part_by_brand ON part (p_brand, p_container) INCLUDE (p_partkey, p_size) WITH (buckets = 1)",
		"part_by_name ON part (p_name) INCLUDE (p_partkey) WITH (buckets = 1)",
	}
}
