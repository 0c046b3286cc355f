package emit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
)

// IndexWithLineage returns a SELECT of all of an index's columns, under the given names, and its
// lineage. It reads the files in order, without the excluded rows, and can be run until ctx ends.
func IndexWithLineage(ctx context.Context, ix *index.Snapshot, files []*index.File, excluded index.Exclusion, names []string) string {
	var values []string
	for i, c := range ix.Columns() {
		values = append(values, IndexColumn("i"+strconv.Itoa(i), c.Type)+" AS "+Quote(names[i]))
	}
	values = append(values, "source AS "+index.SourceFileColumn, "place AS "+index.SourceRowColumn)
	return selectFromIndex(values, indexFiles(ix, files, ""), notExcluded(ctx, excluded))
}

func selectFromIndex(values []string, from string, conditions []string) string {
	return "SELECT " + strings.Join(values, ", ") + " FROM " + from + where(conditions)
}

// notExcluded returns the conditions on lineage that the other rows of indexFiles pass.
func notExcluded(ctx context.Context, excluded index.Exclusion) (conditions []string) {
	if len(excluded.Sources) > 0 {
		conditions = append(conditions, "source NOT IN ("+idList(excluded.Sources)+")")
	}
	if ids := slices.Sorted(maps.Keys(excluded.Rows)); len(ids) > 0 {
		deletions := make([]duckdb.Deletions, ids[len(ids)-1]-ids[0]+1)
		for id, rows := range excluded.Rows {
			deletions[id-ids[0]].Rows = rows
		}
		conditions = append(conditions, duckdb.NotDeleted(ctx, deletions, fmt.Sprintf("source - %d", ids[0]), "place"))
	}
	return conditions
}

// IndexCensus returns a SELECT that counts the excluded rows, of which there must be some, of each source in
// some of an index's files. Its columns are a place in files, a source's ID and the count, all bigint.
func IndexCensus(ctx context.Context, ix *index.Snapshot, files []*index.File, excluded index.Exclusion) string {
	return fmt.Sprintf("SELECT CAST(i.file_index AS BIGINT), CAST(source AS BIGINT), count(*) FROM %s WHERE NOT (%s) GROUP BY 1, 2",
		indexFiles(ix, files, ""), strings.Join(notExcluded(ctx, excluded), " AND "))
}

// indexFiles names the files' columns by position: i0, i1 and so on, then source and place for the lineage.
func indexFiles(ix *index.Snapshot, files []*index.File, options string) string {
	var paths, aliases []string
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	for i := range len(ix.Keys) + len(ix.Included) {
		aliases = append(aliases, "i"+strconv.Itoa(i))
	}
	return fmt.Sprintf("%s AS i(%s, source, place)", readParquet(paths, options), strings.Join(aliases, ", "))
}

func idList(ids []int32) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(int(id))
	}
	return strings.Join(texts, ", ")
}
