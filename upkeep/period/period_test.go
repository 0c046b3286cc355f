package period

import (
	"strings"
	"testing"

	"github.com/dowser/dowser/types"
)

func TestOf(t *testing.T) {
	const day, hour, month = "2026-01-31T00 2026-02-01T00", "2026-01-31T07 2026-01-31T08", "2026-01-01T00 2026-02-01T00"
	// Each case has the partitions, of which the first is asked for, and perhaps a key after #.
	for names, want := range map[string]string{
		"dt=2026-01-31": day, "dt=20260131": day, "dt=2026%2F01%2F31": day, "dt=2026-1-31": day, "p=2026_01_31": day,
		"region=eu/at_day=2026-01-31": day, "month=2026-01/day=31": day, "month=2026-01/dt=2026-01-31": day,
		"year=2026/month=1/day=31": day, "YEAR=2026/Month=01/DAY=31": day, "y=2026/m=Jan/d=31": day, "day=31/month=1/year=2026": day,
		"dt=2026-01-31/store=20260101,dt=2026-01-31/store=7":    day,
		"dt=2026-01-31,dt=latest,dt=" + null:                    day,
		"dt=2026-01-31,region=eu":                               day,
		"dt=2026-01-31/hour=24":                                 day,
		"at=2026-01-31 00%3A00%3A00,at=2026-01-30 00%3A00%3A00": day,
		"sent=2026-01-30/paid=2026-01-31#PAID":                  day,

		"dt=2026-01-31/hour=7": hour, "dt=20260131/hr=07": hour, "year=2026/month=01/day=31/hour=07": hour, "dt=2026013107": hour,
		"at_hour=2026-01-31-07": hour, "at=2026-01-31T07": hour, "at=2026-01-31 07%3A00%3A00": hour, "at=2026-01-31 09%3A00%3A00+02": hour,

		"at_month=2026-01": month, "dt=202601": month, "year=2026/month=1": month, "dt=2026-01-01,dt=2026-02-01": month,
		"order_year=2026/ship_month=5/order_month=1": month,
		"month=201112":             "2011-12-01T00 2012-01-01T00",
		"at_year=2026":             "2026-01-01T00 2027-01-01T00",
		"season=2026#season":       "2026-01-01T00 2027-01-01T00",
		"year=2026/month=2/day=30": "2026-02-01T00 2026-03-01T00",

		"dt=2026-02-30,dt=2026-01-31": "none", "dt=" + null + ",dt=2026-01-31": "none",
		"dt=01%2F02%2F2026": "22007", "dt=31.01.2026": "22007", "dt=26-01-31": "22007", "dt=201112": "22007", "dt=260131": "22007",
		"store=2026": "22007", "id=20260131,id=5": "22007", "month=1/day=31": "22007", "at=1769817600": "22007", "dt=2026-01-31#day": "22007",
		"sent=2026-01-30/paid=2026-01-31": "42702", "": "22023",
	} {
		list, key, _ := strings.Cut(names, "#")
		partitions := strings.Split(list, ",")
		periods, err := Of(partitions, key)
		got := "none"
		if p, dated := periods[partitions[0]]; err != nil {
			got = string(types.CodeOf(err))
		} else if dated {
			got = p.Start.Format("2006-01-02T15 ") + p.End.Format("2006-01-02T15")
		}
		if got != want {
			t.Errorf("%s: got %s (%v), want %s", names, got, err, want)
		}
	}
}
