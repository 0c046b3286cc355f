package pgcatalog

import (
	"math/big"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

func init() {
	ofRelation("pg_table_size pg_relation_size", "regclass -> int8", func(r relation, _ []value) value { return model.Int(bytesOf(r)) })
	ofRelation("pg_relation_size", "regclass, text -> int8", func(r relation, fork []value) value {
		if fork[0].Str() != "main" {
			return model.Int(0)
		}
		return model.Int(bytesOf(r))
	})
	ofRelation("pg_indexes_size", "regclass -> int8", func(r relation, _ []value) value { return model.Int(bytesOf(r.Indexes...)) })
	ofRelation("pg_total_relation_size", "regclass -> int8", func(r relation, _ []value) value {
		return model.Int(bytesOf(r) + bytesOf(r.Indexes...))
	})
	function("pg_tablespace_size", "oid -> int8; text -> int8", func(m *model.Model, _ []value) value {
		return model.Int(bytesOf(m.Relations()...))
	})
	function("pg_size_pretty", "int8 -> text; numeric -> text", func(_ *model.Model, args []value) value { return model.Text(prettySize(args[0])) })
}

func bytesOf(relations ...relation) (total int64) {
	for _, r := range relations {
		_, bytes := r.Size()
		total += bytes
	}
	return total
}

// prettySize moves to the next unit at 10240, and rounds half away from zero.
func prettySize(size value) string {
	text := string(types.AppendText(nil, size, size.Type(), nil))
	bytes, ok := new(big.Rat).SetString(text)
	if !ok || new(big.Rat).Abs(bytes).Cmp(big.NewRat(10240, 1)) < 0 {
		return text + " bytes"
	}
	for _, unit := range []string{"kB", "MB", "GB", "TB"} {
		if bytes.Quo(bytes, big.NewRat(1024, 1)); new(big.Rat).Abs(bytes).Cmp(big.NewRat(2*10240-1, 2)) < 0 {
			return bytes.FloatString(0) + " " + unit
		}
	}
	return bytes.Quo(bytes, big.NewRat(1024, 1)).FloatString(0) + " PB"
}
