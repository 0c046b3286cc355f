package session

import (
	"context"
	"strings"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

func init() {
	params, _ := model.ParseColumns("text text")
	fields, _ := model.ParseColumns("schema_name text, name text, kind text, rank int4, matched text, columns _text, comment text")
	tableFunctions["search"] = tableFunction{params: params, fields: fields, rows: (*Session).search}
}

func (s *Session) search(ctx context.Context, args []types.Value) (types.Table, error) {
	if args[0].IsNull() {
		return nil, nil
	}
	if !args[0].Kind().IsString() {
		return nil, types.Errorf(types.DatatypeMismatch, `argument "text" must be of type text`)
	}
	hits, err := s.editor().Search(ctx, args[0].Str())
	rows := make(types.Table, len(hits))
	for i, hit := range hits {
		comment := types.Null
		if hit.Comment != "" {
			comment = model.Text(hit.Comment)
		}
		rows[i] = []types.Value{
			model.Text(hit.Schema), model.Text(hit.Name.Name), model.Text(hit.Kind), types.NewInt(types.Int4, int64(hit.Rank)),
			model.Text(strings.Join(hit.Matched, ", ")), model.List(hit.Columns, model.Text), comment,
		}
	}
	return rows, err
}
