"""Makes tables in a Hive metastore with real Spark. Arguments: the metastore's URL and its warehouse."""
import sys

from pyspark.sql import SparkSession

url, warehouse = sys.argv[1:]
spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.shuffle.partitions", "1")
    .config("spark.sql.warehouse.dir", warehouse)
    .config("spark.hadoop.hive.metastore.uris", url)
    .enableHiveSupport()
    .getOrCreate()
)
for statement in [
    "CREATE DATABASE shop COMMENT 'Made by Spark' WITH DBPROPERTIES ('team' = 'retail')",
    "CREATE TABLE shop.visits (id bigint COMMENT 'The key', pages array<struct<url: string, ms: int>>, day date) USING parquet PARTITIONED BY (day)",
    "INSERT INTO shop.visits VALUES (1, array(named_struct('url', '/', 'ms', 5)), DATE '2024-01-01'), (2, NULL, DATE '2024-01-02'), (3, NULL, NULL)",
    "CREATE TABLE shop.users (id int, name string) USING parquet CLUSTERED BY (id) SORTED BY (name) INTO 4 BUCKETS",
    "CREATE TABLE shop.lines (a string, b decimal(9, 3)) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' STORED AS TEXTFILE",
    "CREATE VIEW shop.recent AS SELECT id FROM shop.visits WHERE day > DATE '2024-01-01'",
]:
    spark.sql(statement)
spark.stop()
