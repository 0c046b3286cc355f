package define

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/dowser/dowser/catalog"
)

// discoveredProperty marks a table that a crawl made. It sums up the definition and the partitions as the
// last crawl left them, so the table stops being the crawl's as soon as anyone else changes either.
const discoveredProperty = "dowser.discovered"

func definitionDigest(t *catalog.Table) string {
	var columns []string
	for _, c := range t.Columns {
		columns = append(columns, c.Name, c.Type)
	}
	return fmt.Sprintf("%016x-", xxh3.HashString(fmt.Sprintf("%q%q%q", t.Options, columns, t.PartitionBy)))
}

func markOf(state *catalog.State, t *catalog.Table) string {
	if state.PartitionCount(t) == 0 {
		return definitionDigest(t)
	}
	return fmt.Sprint(definitionDigest(t), state.PartitionsRevision(t))
}

func isDiscovered(state *catalog.State, t *catalog.Table) bool {
	mark := t.Properties[discoveredProperty]
	return mark != "" && !t.Found && mark == markOf(state, t)
}

func markDiscovered(state *catalog.State, t *catalog.Table) {
	if t.Properties == nil {
		t.Properties = map[string]string{}
	}
	t.Properties[discoveredProperty] = markOf(state, t)
}
