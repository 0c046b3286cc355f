package iceberg

import (
	"fmt"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// derive spells the value of a partition field that is no column, as Iceberg does in paths.
func derive(part ice.PartitionField, value any) format.Derived {
	derived := format.Derived{Key: part.Name}
	var count int
	switch v := value.(type) {
	case nil:
		return derived
	case int:
		count = v
	case int32:
		count = int(v)
	case int64:
		count = int(v)
	case ice.Date:
		count = int(v)
	case time.Time:
		count = int(v.Unix() / (24 * 60 * 60))
	}
	var text string
	switch epoch := time.Unix(0, 0).UTC(); part.Transform.(type) {
	case ice.YearTransform:
		text = fmt.Sprintf("%04d", epoch.Year()+count)
	case ice.MonthTransform:
		text = epoch.AddDate(0, count, 0).Format("2006-01")
	case ice.DayTransform:
		text = epoch.AddDate(0, 0, count).Format(time.DateOnly)
	case ice.HourTransform:
		text = time.Unix(int64(count)*60*60, 0).UTC().Format("2006-01-02-15")
	default:
		text = part.Transform.ToHumanStrType(nil, value)
	}
	derived.Value = types.NewText(text)
	return derived
}
