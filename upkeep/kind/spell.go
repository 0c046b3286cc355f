package kind

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/ddl"
)

// Spell returns the statement that makes an index, or nothing if its kind is unknown.
func Spell(def index.Definition, table string) string {
	k, err := Of(def.Kind)
	if err != nil {
		return ""
	}
	return k.Spell(def, table)
}

func createIndex(k Kind, def index.Definition, table string, listed, included []index.Column) string {
	def.Keys, def.Included = listed, included
	return ddl.CreateIndex(def, table, k.Method())
}
