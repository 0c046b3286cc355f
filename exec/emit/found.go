package emit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
)

// foundSQL reads what a search of an index has found, and the files that the index has not seen.
func foundSQL(scan *plan.Scan, access *plan.Access) string {
	var arms, listed []string
	var whole []*lake.File
	if table := access.Found.Table; table != "" {
		arms = append(arms, lentSQL(scan, table))
	}
	for _, s := range access.Found.Stretches {
		switch {
		case s.Only != nil:
			listed = append(listed, stretchSQL(scan, s))
		case s.First == 0 && s.Last == s.File.Rows-1:
			whole = append(whole, s.File)
		default:
			arms = append(arms, stretchSQL(scan, s))
		}
	}
	if len(listed) > 0 {
		// The arms of a union that is streamed run one after another. Materialized, they use every core.
		arms = append(arms, "SELECT * FROM (WITH fetched AS MATERIALIZED ("+strings.Join(listed, unionAll)+") SELECT * FROM fetched)")
	}
	if whole = append(whole, access.Files...); len(whole) > 0 || len(arms) == 0 {
		arms = append(arms, sourceSQL(scan, whole))
	}
	return strings.Join(arms, unionAll)
}

func lentSQL(scan *plan.Scan, table string) string {
	return "SELECT * FROM " + aliased(table, scan.Cols)
}

// stretchSQL gives a stretch a scan of its own. Given pairs of file and row in one scan, the engine would skip nothing.
func stretchSQL(scan *plan.Scan, s plan.Stretch) string {
	sql := fmt.Sprintf("%s WHERE f.file_row_number BETWEEN %d AND %d", sourceSQL(scan, []*lake.File{s.File}), s.First, s.Last)
	if len(s.Only) > 1 {
		sql += " AND f.file_row_number IN (" + join(s.Only, ", ", func(row int64) string { return strconv.FormatInt(row, 10) }) + ")"
	}
	if s.Only != nil { // The engine then stops short of the row group's end.
		sql = fmt.Sprintf("(%s LIMIT %d)", sql, len(s.Only))
	}
	return sql
}

// Probe returns the SELECT of a probe's columns, which stops at limit. It reads each table as p does.
func Probe(p *plan.Plan, probe *plan.Probe, limit int) (string, error) {
	pr := &printer{plan: p}
	sql := fmt.Sprintf("SELECT %s FROM (%s) LIMIT %d", columnList(probe.Columns()), pr.query(probe.Rows), limit)
	return sql, pr.err
}
