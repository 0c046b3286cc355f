package define

import (
	"maps"
	"reflect"
	"strconv"
	"time"

	"github.com/dowser/dowser/catalog"
)

// stamp advances the time of a table's or a partition's last change, if it has one. An import goes by it to tell which side is newer.
func (e Editor) stamp(before, after map[string]string) {
	last, err := strconv.ParseInt(before[catalog.HiveChangeTime], 10, 64)
	// Hive's clients, and imports, state their own.
	if err != nil || after[catalog.HiveChangeTime] != before[catalog.HiveChangeTime] || e.Actor.Door == catalog.MetastoreDoor || e.Actor.Door == catalog.ImportDoor {
		return
	}
	after[catalog.HiveChangeTime] = strconv.FormatInt(max(time.Now().Unix(), last+1), 10)
}

// showsInHive reports whether an alteration changes more than the owner and the grants.
func (a *alteration) showsInHive() bool {
	return a.redefines() || a.old.Comment != a.table.Comment || !maps.Equal(a.old.Properties, a.table.Properties) ||
		!reflect.DeepEqual(a.old.Columns, a.table.Columns) || !maps.Equal(a.old.ColumnComments, a.table.ColumnComments)
}
