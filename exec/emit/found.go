package emit

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
)

// foundSQL reads what a search of an index has found, and the files that the index has not seen.
func (p *printer) foundSQL(scan *plan.Scan, access *plan.Access) string {
	var arms, listed []string
	var whole []*lake.File
	if table := access.Found.Table; table != "" {
		arms = append(arms, lentSQL(scan, table))
	}
	for _, s := range access.Found.Stretches {
		switch {
		case s.Only != nil:
			listed = append(listed, p.stretchSQL(scan, s))
		case s.First == 0 && s.Last == s.File.Rows-1:
			whole = append(whole, s.File)
		default:
			arms = append(arms, p.stretchSQL(scan, s))
		}
	}
	if len(listed) > 0 {
		// The arms of a union that is streamed run one after another. Materialized, they use every core.
		arms = append(arms, "SELECT * FROM (WITH fetched AS MATERIALIZED ("+strings.Join(listed, unionAll)+") SELECT * FROM fetched)")
	}
	if whole = append(whole, access.Files...); len(whole) > 0 || len(arms) == 0 {
		arms = append(arms, p.sourceSQL(scan, whole))
	}
	return strings.Join(arms, unionAll)
}

func lentSQL(scan *plan.Scan, table string) string {
	return "SELECT * FROM " + aliased(table, scan.Cols)
}

// stretchSQL gives a stretch a scan of its own. Given pairs of file and row in one scan, the engine would skip nothing.
// Of a copy, it reads the part of the stretch that the copy holds.
func (p *printer) stretchSQL(scan *plan.Scan, s plan.Stretch) string {
	number := func(row int64) string { return strconv.FormatInt(row-firstRow(s.File), 10) }
	conditions := []string{"f.file_row_number BETWEEN " + number(s.First) + " AND " + number(s.Last)}
	if len(s.Only) > 1 {
		conditions = append(conditions, "f.file_row_number IN ("+join(s.Only, ", ", number)+")")
	}
	sql := sourceRead{table: scan.Table, files: []*lake.File{s.File}, ordinals: scan.Ordinals, names: scanNames(scan), conditions: conditions}.sql(p.ctx)
	if s.Only != nil { // The engine then stops short of the row group's end.
		sql = fmt.Sprintf("(%s LIMIT %d)", sql, len(s.Only))
	}
	return sql
}

// Probe returns the SELECT of a probe's columns, which stops at limit. It reads each table as p does.
func Probe(ctx context.Context, p *plan.Plan, probe *plan.Probe, limit int) (string, error) {
	pr := &printer{ctx: ctx, plan: p}
	sql := fmt.Sprintf("SELECT %s FROM (%s) LIMIT %d", columnList(probe.Columns()), pr.query(probe.Rows), limit)
	return sql, pr.err
}
