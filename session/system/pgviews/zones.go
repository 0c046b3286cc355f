package pgviews

import (
	_ "embed" // for the names
	"strings"
	"time"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// ianaNames are those in Go's lib/time/zoneinfo.zip, which package time can load but not list.
//
//go:embed zones.txt
var ianaNames string

var zoneNames = model.Declare(schema, "pg_timezone_names", "name text, abbrev text, utc_offset interval, is_dst bool",
	nowInEachZone, model.Cells[time.Time]{
		"name":   func(now time.Time) types.Value { return model.Text(now.Location().String()) },
		"abbrev": func(now time.Time) types.Value { return model.Text(now.Format("MST")) },
		"is_dst": func(now time.Time) types.Value { return types.NewBool(now.IsDST()) },
		"utc_offset": func(now time.Time) types.Value {
			_, seconds := now.Zone()
			return types.NewInterval(types.Span{Micros: int64(seconds) * types.MicrosPerSecond})
		},
	})

func nowInEachZone(*model.Model) []time.Time {
	var all []time.Time
	now := time.Now()
	for name := range strings.FieldsSeq(ianaNames) {
		if zone, err := time.LoadLocation(name); err == nil {
			all = append(all, now.In(zone))
		}
	}
	return all
}
