package profile

import (
	"maps"
	"slices"
	"time"

	"github.com/dowser/dowser/catalog"
)

// meanDays is how many days GrowthPerDay looks at.
const meanDays = 30

// amount is all the bytes, and the files with live data.
type amount struct{ bytes, files int64 }

func (a amount) plus(o amount) amount  { return amount{a.bytes + o.bytes, a.files + o.files} }
func (a amount) minus(o amount) amount { return amount{a.bytes - o.bytes, a.files - o.files} }

// changes returns what takes the known sizes to those that were found. A gain goes to the days on which
// the newest files were written, and a loss to today. So a file that was only written again adds nothing.
func changes(known []catalog.Growth, found map[int64]*Storage, measured, today int64) (all []catalog.Growth) {
	differences := map[int64]amount{}
	for part, s := range found {
		differences[part] = amount{s.Bytes(), s.Files}
	}
	for _, g := range known {
		differences[g.Part] = differences[g.Part].minus(amount{g.Bytes, g.Files})
	}
	for part, rest := range differences {
		byDay := map[int64]amount{}
		if s := found[part]; s != nil {
			for _, day := range slices.Backward(slices.Sorted(maps.Keys(s.written))) {
				if written := s.written[day]; day >= measured && day <= today {
					byDay[day] = amount{max(0, min(rest.bytes, written.bytes)), max(0, min(rest.files, written.files))}
					rest = rest.minus(byDay[day])
				}
			}
		}
		byDay[today] = byDay[today].plus(rest)
		for day, a := range byDay {
			if a != (amount{}) {
				all = append(all, catalog.Growth{Part: part, Day: day, Bytes: a.bytes, Files: a.files})
			}
		}
	}
	return all
}

// Day is a size at the end of a day, and by how much it grew in that day.
type Day struct {
	// Number is as catalog.DayOf counts.
	Number                 int64
	Bytes, Files           int64
	AddedBytes, AddedFiles int64
}

// Days returns each day that is kept, from the first with data up to now.
func (s *Storage) Days(now time.Time) (days []Day) {
	today := catalog.DayOf(now)
	first, grown := today, map[int64]amount{}
	for _, g := range s.growth {
		number := min(max(g.Day, today-growthDays), today)
		first, grown[number] = min(first, number), grown[number].plus(amount{g.Bytes, g.Files})
	}
	var size amount
	for number := first; number <= today; number++ {
		if size = size.plus(grown[number]); number > today-growthDays {
			days = append(days, Day{number, size.bytes, size.files, grown[number].bytes, grown[number].files})
		}
	}
	return days
}

// GrowthPerDay is the mean, in bytes, over the last 30 days, or over as many as it has existed.
func (s *Storage) GrowthPerDay(now time.Time) int64 {
	today := catalog.DayOf(now)
	days, bytes := int64(1), int64(0)
	for _, g := range s.growth {
		if days = max(days, min(today-g.Day+1, meanDays)); g.Day > today-meanDays {
			bytes += g.Bytes
		}
	}
	return bytes / days
}
