package kind

import (
	"fmt"
	"strings"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
)

// Spell returns the statement that makes an index, or nothing if its kind is unknown.
func Spell(def index.Definition, table string) string {
	k, err := Of(def.Kind)
	if err != nil {
		return ""
	}
	return k.Spell(def, table)
}

// SpellColumn returns a column as CREATE INDEX lists it.
func SpellColumn(c index.Column) string {
	text := parser.Quote(c.Name)
	if c.Expr != nil {
		text = bind.SpellOperand(c.Expr)
	}
	return strings.TrimSpace(text + " " + c.Summary)
}

// Options lists the parameters that an index does not leave at their defaults. In SQL, Postgres has numbers quoted.
func Options(def index.Definition, quoted bool) (options []string) {
	if def.FixedBuckets > 0 {
		format := "buckets=%d"
		if quoted {
			format = "buckets='%d'"
		}
		options = append(options, fmt.Sprintf(format, def.FixedBuckets))
	}
	if def.Manual {
		options = append(options, "refresh=manual")
	}
	return options
}

func createIndex(k Kind, def index.Definition, table string, listed, included []index.Column) string {
	list := func(columns []index.Column) string {
		texts := make([]string, len(columns))
		for i, c := range columns {
			texts[i] = SpellColumn(c)
		}
		return strings.Join(texts, ", ")
	}
	text := fmt.Sprintf("CREATE INDEX %s ON %s USING %s (%s)", parser.Quote(def.Name), table, k.Method(), list(listed))
	if len(included) > 0 {
		text += " INCLUDE (" + list(included) + ")"
	}
	if options := Options(def, true); options != nil {
		text += " WITH (" + strings.Join(options, ", ") + ")"
	}
	if def.Where != nil {
		text += " WHERE " + bind.SpellOperand(def.Where)
	}
	return text
}
