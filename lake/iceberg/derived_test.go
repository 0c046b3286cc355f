package iceberg

import (
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
)

func TestDerivedValuesAreSpelledAsInPaths(t *testing.T) {
	for _, c := range []struct {
		transform ice.Transform
		value     any
		want      string
	}{
		{ice.YearTransform{}, 47, "2017"},
		{ice.MonthTransform{}, int32(574), "2017-11"},
		{ice.MonthTransform{}, -1, "1969-12"},
		{ice.DayTransform{}, ice.Date(17486), "2017-11-16"},
		{ice.DayTransform{}, time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC), "1969-12-31"},
		{ice.HourTransform{}, int64(419686), "2017-11-16-22"},
		{ice.BucketTransform{NumBuckets: 8}, 3, "3"},
		{ice.TruncateTransform{Width: 2}, "ab", "ab"},
	} {
		if got := derive(ice.PartitionField{Name: "p", Transform: c.transform}, c.value); got.Key != "p" || got.Value.Str() != c.want {
			t.Errorf("%s of %v: got %+v, want %s", c.transform, c.value, got, c.want)
		}
	}
}
