package emit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dowser/dowser/index"
)

// IndexWithLineage returns a SELECT of all of an index's columns, under the given
// names, and its lineage. It reads the files in order, without the rows of the excluded sources.
func IndexWithLineage(ix *index.Snapshot, files []*index.File, excluded []int32, names []string) string {
	var values []string
	for i, c := range ix.Columns() {
		values = append(values, IndexColumn("i"+strconv.Itoa(i), c.Type)+" AS "+Quote(names[i]))
	}
	values = append(values, "source AS "+index.SourceFileColumn, "place AS "+index.SourceRowColumn)
	return selectFromIndex(values, indexFiles(ix, files, ""), excluded)
}

func selectFromIndex(values []string, from string, excluded []int32) string {
	sql := "SELECT " + strings.Join(values, ", ") + " FROM " + from
	if len(excluded) == 0 {
		return sql
	}
	return sql + " WHERE source NOT IN (" + idList(excluded) + ")"
}

// IndexCensus returns a SELECT that counts the rows that some sources have in some of an
// index's files. Its columns are a place in files, a source's ID and the count, all bigint.
func IndexCensus(ix *index.Snapshot, files []*index.File, sources []int32) string {
	return fmt.Sprintf("SELECT CAST(i.file_index AS BIGINT), CAST(source AS BIGINT), count(*) FROM %s WHERE source IN (%s) GROUP BY 1, 2",
		indexFiles(ix, files, ""), idList(sources))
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
