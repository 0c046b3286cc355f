package sample

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/kind"
)

// Groups are counted in so many stretches of up to countedRows, since thinning would hide how keys repeat within a file.
const (
	countedStretches = 2
	countedRows      = 128 << 10
)

// Groups implements kind.Sample. A file that is longer than a stretch is taken to go on
// gaining groups as the stretch did from its first half to the whole.
func (s *Sample) Groups(ctx context.Context, def index.Definition) (float64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	def.Included = nil
	keys, passes, err := s.loadFor(ctx, def)
	if err != nil || len(keys) == 0 || s.rows == 0 {
		return s.files, err
	}
	name := s.nameOf(keys, passes)
	if known, ok := s.groups[name]; ok {
		return known, nil
	}
	parts := spread(s.table.Files, countedStretches, countedRows)
	counts, err := s.countGroups(ctx, def, parts)
	if err != nil {
		return 0, err
	}
	var groups float64
	for _, row := range counts {
		st, half, whole := parts[row[0].Int()], float64(row[1].Int()), float64(row[2].Int())
		growth := min(1, math.Log2(whole/max(half, 1)))
		for _, f := range s.table.Files {
			groups += min(float64(f.Live()), whole*math.Pow(float64(f.Rows)/float64(st.end-st.first), growth)) / float64(len(parts))
		}
	}
	s.groups[name] = groups
	return groups, nil
}

// Spread implements kind.Sample.
func (s *Sample) Spread(ctx context.Context, of index.Column) (kind.Spread, error) {
	groups, err := s.Groups(ctx, index.Definition{Keys: []index.Column{of}})
	if err != nil || s.rows == 0 {
		return kind.Spread{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.find(of)
	bits, _ := s.orderBy(nil, nil).plainBits(c)
	spread := kind.Spread{Values: groups / s.files, Width: bits / 8, Holding: max(1/s.files, min(1, groups/s.files/c.distinct))}
	ranks := map[int32][]int32{}
	for at, source := range s.sources {
		if !c.values[at].IsNull() {
			ranks[source] = append(ranks[source], c.ranks[at])
		}
	}
	for _, each := range ranks {
		spread.Enclosing += float64(slices.Max(each)-slices.Min(each)+1) / float64(slices.Max(c.ranks)+1) / float64(len(ranks))
	}
	return spread, nil
}

// countGroups returns a row for each stretch that has any: its number, and the groups of its first half and of all of it.
func (s *Sample) countGroups(ctx context.Context, def index.Definition, parts []stretch) (types.Table, error) {
	sql, release, err := s.selection(ctx, def, parts, "true")
	if err != nil {
		return nil, err
	}
	defer release()
	names, middles := []string{index.SourceFileColumn}, make([]string, len(parts))
	for place := range def.Keys {
		names = append(names, kind.ColumnName(place))
	}
	for i, st := range parts {
		middles[i] = fmt.Sprint((st.first + st.end) / 2)
	}
	count := types.Of(types.Int8)
	return s.collect(ctx, fmt.Sprintf("SELECT %[1]s, count(*) FILTER (first < [%[2]s][%[1]s + 1]), count(*) FROM ("+
		"SELECT %[1]s, min(%[3]s) AS first FROM (%[4]s) GROUP BY %[5]s) GROUP BY 1 ORDER BY 1",
		index.SourceFileColumn, strings.Join(middles, ", "), index.SourceRowColumn, sql, strings.Join(names, ", ")),
		[]types.Type{types.Of(types.Int4), count, count})
}
