package catalog

import (
	"slices"
	"testing"
	"time"
)

func TestReadsOfTwoStoresAddUpAndAreTrimmed(t *testing.T) {
	p, now, subject := newPlace(t), time.Date(2026, 6, 30, 12, 30, 0, 0, time.UTC), Subject{ID: -7, Name: Name{"public", "t"}}
	a, b := p.open(), p.open()
	revision, entries := stateOf(t, a).Revision, count(t, a, "history")
	tallies := Tallies{}
	for hours := range 24 * 20 {
		at := now.Add(-time.Duration(hours) * time.Hour)
		tallies.Add(subject, Slot{Part: 5, Hour: HourOf(at)}, Tally{Reads: 3, FileReads: 2, ExternalReads: 1, Last: at.UnixMicro(), LastFile: at.UnixMicro() - 1})
	}
	check(t, a.AddReads(t.Context(), tallies))
	for range 2 {
		check(t, b.AddAccessLog(t.Context(), AccessLog{Source: 1, ID: 2}, tallies))
		check(t, b.TrimProfile(t.Context(), subject.ID, Horizons{Hourly: now.Add(-12 * time.Hour), Daily: now.Add(-(10*24 + 12) * time.Hour)}))
	}
	byPart, err := a.Reads(t.Context(), subject.ID)
	check(t, err)
	var sum Tally
	for _, tally := range byPart[5] {
		sum = sum.Plus(tally)
	}
	const hours, days, older = 13, 10, 1
	if want := (Tally{2880, 1920, 960, now.UnixMicro(), now.UnixMicro() - 1}); sum != want || len(byPart[5]) != hours+days+older {
		t.Errorf("got %+v in %d slots, want %+v", sum, len(byPart[5]), want)
	}
	if stateOf(t, a).Revision != revision || count(t, a, "history") != entries {
		t.Error("counting reads changed the catalog")
	}

	for i, s := range []*Store{a, b} {
		if got, found, err := s.Untended(t.Context(), "", now.AddDate(-10, 0, 0)); err != nil || found != (i == 0) || found && got != subject {
			t.Errorf("store %d was given %+v, %t, %v", i, got, found, err)
		}
	}
	for _, since := range []time.Time{time.Now().Add(-time.Hour), time.Now().Add(time.Hour)} {
		check(t, a.ForgetProfiles(t.Context(), since))
		if gone := count(t, a, "profile_reads") == 0; gone != since.After(time.Now()) {
			t.Errorf("forgetting up to %s: gone is %t", since, gone)
		}
	}
}

func TestCountingIsCompleteSinceTheFirstStartOrTheLastGap(t *testing.T) {
	s := newPlace(t).open()
	want := func(start, want int64) {
		t.Helper()
		if since, err := s.CountingSince(t.Context(), "db", time.Unix(start, 0)); err != nil || since.Unix() != want {
			t.Errorf("got %d, %v; want %d", since.Unix(), err, want)
		}
	}
	want(100, 100)
	want(200, 100)
	check(t, s.NoteGap(t.Context(), "db", time.Unix(300, 0)))
	check(t, s.NoteGap(t.Context(), "db", time.Unix(250, 0)))
	want(400, 300)
}

func TestGrowthIgnoresAnEarlierListingAndKeepsItsSumWhenTrimmed(t *testing.T) {
	s, subject := newPlace(t).open(), Subject{ID: 1}
	measure := func(began int64, found ...Growth) []Growth {
		all, err := s.Measure(t.Context(), subject, time.Unix(began, 0), func([]Growth, time.Time) []Growth { return found })
		check(t, err)
		return slices.SortedFunc(slices.Values(all), func(a, b Growth) int { return int(a.Day - b.Day) })
	}
	measure(20, Growth{1, 10, 100, 1}, Growth{1, 11, 50, 1}, Growth{1, 30, 5, 1}, Growth{2, 10, 9, 1}, Growth{2, 11, -9, -1})
	measure(30, Growth{1, 30, 2, 1})
	check(t, s.TrimProfile(t.Context(), subject.ID, Horizons{Growth: time.Unix(20*24*60*60, 0)}))
	if got, want := measure(25, Growth{1, 30, 1000, 0}), []Growth{{1, 0, 150, 2}, {1, 30, 7, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
