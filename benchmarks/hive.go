package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/tests/hivetest"
)

const (
	hiveMetastore = "Hive Metastore"
	// hivePartitionsPerScale makes 100,000 at scale 10.
	hivePartitionsPerScale = 10_000
)

// cloneGrid gives Hive's tables a grid's partitions, as copies of the first, which Hive made. Through thrift it would make a folder for each.
// Its arguments are the last partition's number, the number of shops, the first day, and the table's location.
const cloneGrid = `CREATE TEMPORARY TABLE grid AS SELECT seq + 1000 AS id,
		CAST('%[3]s' + INTERVAL seq DIV %[2]d DAY AS CHAR) AS day, seq MOD %[2]d AS shop FROM seq_1_to_%[1]d;
	SELECT PART_ID, TBL_ID, SD_ID INTO @part, @tbl, @sd FROM PARTITIONS;
	INSERT INTO SERDES (SERDE_ID, NAME, SLIB) SELECT id, NAME, SLIB FROM grid, SERDES JOIN SDS USING (SERDE_ID) WHERE SD_ID = @sd;
	INSERT INTO SDS (SD_ID, CD_ID, INPUT_FORMAT, OUTPUT_FORMAT, IS_COMPRESSED, IS_STOREDASSUBDIRECTORIES, NUM_BUCKETS, SERDE_ID, LOCATION)
		SELECT id, CD_ID, INPUT_FORMAT, OUTPUT_FORMAT, IS_COMPRESSED, IS_STOREDASSUBDIRECTORIES, NUM_BUCKETS, id,
			CONCAT('%[4]s/day=', day, '/shop=', shop) FROM grid, SDS WHERE SD_ID = @sd;
	INSERT INTO PARTITIONS (PART_ID, CREATE_TIME, LAST_ACCESS_TIME, PART_NAME, SD_ID, TBL_ID)
		SELECT id, UNIX_TIMESTAMP(), 0, CONCAT('day=', day, '/shop=', shop), id, @tbl FROM grid;
	INSERT INTO PARTITION_KEY_VALS (PART_ID, PART_KEY_VAL, INTEGER_IDX) SELECT id, day, 0 FROM grid UNION ALL SELECT id, shop, 1 FROM grid;
	INSERT INTO PARTITION_PARAMS (PART_ID, PARAM_KEY, PARAM_VALUE) SELECT id, 'numFiles', '1' FROM grid;
	ANALYZE TABLE SERDES, SDS, PARTITIONS, PARTITION_KEY_VALS, PARTITION_PARAMS`

// hive starts a real metastore on MariaDB, with a grid in it.
func (r *rig) hive(g grid) (*hivetest.Client, error) {
	if r.tools == "" {
		return nil, errors.New("it needs -tools")
	}
	// The folder's path must be short enough for a socket's.
	folder, err := os.MkdirTemp("", "dowser-hive-")
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, func() { _ = os.RemoveAll(folder) })
	database, err := hivetest.StartMariaDB(r.ctx, folder)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, database.Close)
	hive, err := hivetest.Start(r.ctx, hivetest.Config{Tools: r.tools, Folder: folder, MariaDB: database, Optimize: true})
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, hive.Close)
	client, err := hivetest.Dial(hive.Addr)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, func() { _ = client.Close() })
	location := "file:" + filepath.Join(hive.Warehouse, gridTable)
	if err := client.CreateTable(r.ctx, describe(location)); err != nil {
		return nil, err
	}
	first := &hms.Partition{DbName: "default", TableName: gridTable, Values: []string{firstDay, "0"}, Sd: describe(location + "/" + nameOf(0, 0)).Sd}
	if _, err := client.AddPartition(r.ctx, first); err != nil {
		return nil, err
	}
	return client, database.Exec(r.ctx, fmt.Sprintf(cloneGrid, g.size()-1, g.shops, firstDay, location))
}

func filtersAgainstHive(r *rig) ([]outcome, error) {
	if r.prepare {
		return nil, errPrepared // Nothing of it is kept.
	}
	g := gridOf(hivePartitionsPerScale * r.scale)
	hive, err := r.hive(g)
	if err != nil {
		return nil, err
	}
	m, err := r.loaded("state", g)
	if err != nil {
		return nil, err
	}
	ours, theirs := r.thriftDoor(m.thrift), r.thriftDoor(hive)
	var outcomes []outcome
	for _, draw := range []func(*rand.Rand) patch{g.one, g.someDays(0.01), g.someShops(0.01)} {
		// The first runs are left out, so that Java has compiled its code.
		const warmUp, perRun = 3, 5
		times, err := interleave(warmUp+r.runs, ours.filters(draw, perRun), theirs.filters(draw, perRun))
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, outcome{Dowser: timing{Warm: median(times[0][warmUp:])}, Peer: timing{Warm: median(times[1][warmUp:])}})
	}
	outcomes[0].Note = fmt.Sprintf("The table has %s partitions.", figure(float64(g.size())))
	return outcomes, nil
}
