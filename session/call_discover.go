package session

import (
	"context"

	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

func init() {
	var columns []types.Field
	for _, name := range []string{"action", "kind", "schema_name", "table_name", "name", "detail"} {
		columns = append(columns, types.Field{Name: name, Type: types.Of(types.Text)})
	}
	procedures["discover"] = procedure{
		parameters: []procedureParameter{{name: "path"}, {name: "schema", optional: true}, {name: "dry_run", kind: types.Bool, fallback: "false"}},
		columns:    columns, rows: (*Session).discover, local: true,
	}
}

func (s *Session) discover(ctx context.Context, args []types.Value) (rows types.Table, _ error) {
	crawl := define.Crawl{Location: args[0].Str(), Schema: args[1].Str(), DryRun: args[2].Bool()}
	if !crawl.DryRun {
		if err := s.beginChange("CALL dowser.discover"); err != nil {
			return nil, err
		}
	}
	findings, err := s.editor().Discover(ctx, crawl)
	for _, f := range findings {
		row := make([]types.Value, 6)
		for i, text := range []string{f.Action, f.Kind, f.Table.Schema, f.Table.Name, f.Name, f.Detail} {
			if text != "" {
				row[i] = types.NewText(text)
			}
		}
		rows = append(rows, row)
	}
	return rows, err
}
