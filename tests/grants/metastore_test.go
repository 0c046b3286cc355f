package grants

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/tests/hivetest"
)

func lakeWithMetastore(t *testing.T, role string) *harness.Lake {
	return harness.NewLakeWith(t, server.Config{
		Settle: time.Hour, Password: harness.Password, Metastore: server.Metastore{Listen: "127.0.0.1:0", Role: role}, HTTP: server.HTTP{Listen: "127.0.0.1:0"},
	})
}

func dialMetastore(t *testing.T, l *harness.Lake) *hivetest.Client {
	client, err := hivetest.Dial(l.Server.MetastoreAddr())
	l.Check(err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// metastoreReach returns how much of a table of the matrix the metastore describes.
func metastoreReach(t *testing.T, client *hivetest.Client, name string) reach {
	schema, name, _ := strings.Cut(name, ".")
	table, err := client.GetTable(t.Context(), schema, name)
	if _, none := errors.AsType[*hive.NoSuchObjectException](err); none {
		return unseen
	}
	if err != nil && strings.Contains(err.Error(), "permission denied") {
		return noColumn
	}
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := json.Marshal(table); strings.Contains(string(text), "pay") {
		return whole
	}
	return allButPay
}

var unixTime = regexp.MustCompile(`\d{10}`)

// metastoreReplies returns what the metastore says of each table of the worlds, without times and the lake's folder.
func metastoreReplies(t *testing.T, l *harness.Lake) string {
	client, ctx := dialMetastore(t, l), t.Context()
	var said strings.Builder
	note := func(reply any, err error) {
		text, _ := json.Marshal(reply)
		fmt.Fprintln(&said, string(text), err)
	}
	note(client.GetAllDatabases(ctx))
	note(client.GetAllTables(ctx, "default"))
	note(client.GetTableMeta(ctx, "*", "*", nil))
	columns := []string{"id", worlds[0].column, worlds[1].column}
	for _, name := range []string{"staff", "flat", "broken", "sheet", "parted", "narrow", "juniors"} {
		note(client.GetTable(ctx, "default", name))
		note(client.GetSchema(ctx, "default", name))
		note(client.GetPartitions(ctx, "default", name, -1))
		note(client.GetPartitionNames(ctx, "default", name, -1))
		note(client.GetTableStatisticsReq(ctx, &hive.TableStatsRequest{DbName: "default", TblName: name, ColNames: columns}))
		for _, w := range worlds {
			count, err := client.GetNumPartitionsByFilter(ctx, "default", name, w.folder+` > ""`)
			note(count, errors.New(strings.ReplaceAll(fmt.Sprint(err), w.folder, "the guess")))
		}
	}
	for _, w := range worlds {
		table, err := client.GetTable(ctx, "default", w.table)
		note(table, errors.New(strings.ReplaceAll(fmt.Sprint(err), w.table, "the guess")))
	}
	return unixTime.ReplaceAllString(strings.ReplaceAll(said.String(), l.Root, ""), "")
}
