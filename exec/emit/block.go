package emit

import (
	"slices"
	"strings"

	"github.com/dowser/dowser/planner/plan"
)

// stage is how far a block has come. A node joins a block only while the block
// is at an earlier stage; otherwise the block becomes a subquery of a new one.
type stage uint8

const (
	fromStage stage = iota
	whereStage
	selectStage
	distinctStage
	orderStage
	limitStage
	// closedStage is a block that can take nothing more.
	closedStage
)

// block is one SELECT under construction.
type block struct {
	stage    stage
	distinct string
	outputs  []output
	from     string
	where    []string
	groupBy  string
	order    []orderTerm
	limit    string
	// whole is the text of a closed block.
	whole string
}

// output is an item of a select list. Its sql is empty when it passes a column through.
type output struct {
	col *plan.Column
	sql string
}

// orderTerm sorts by an output of the block, or by one that was dropped from it.
type orderTerm struct {
	sql, direction string
}

// noColumn stands in the select list of a query that has no columns.
const noColumn = "1"

func passing(cols []*plan.Column) []output {
	outputs := make([]output, len(cols))
	for i, col := range cols {
		outputs[i].col = col
	}
	return outputs
}

func (o output) String() string {
	if o.sql == "" {
		return ColumnName(o.col)
	}
	return o.sql + " AS " + ColumnName(o.col)
}

func (o output) value() string {
	if o.sql == "" {
		return ColumnName(o.col)
	}
	return o.sql
}

func closed(sql string, cols []*plan.Column) *block {
	return &block{stage: closedStage, whole: sql, outputs: passing(cols)}
}

func reading(from string, cols []*plan.Column) *block {
	return &block{from: from, outputs: passing(cols)}
}

// upTo returns b if it has not passed the stage, and otherwise a new block that reads it.
func (b *block) upTo(last stage) *block {
	if b.stage <= last {
		return b
	}
	next := &block{from: "(" + b.String() + ")"}
	for _, o := range b.outputs {
		next.outputs = append(next.outputs, output{col: o.col})
	}
	return next
}

// table returns b as an item of a FROM clause.
func (b *block) table() string {
	if b.stage == fromStage && b.from != "" {
		return b.from
	}
	return "(" + b.String() + ")"
}

// narrow makes a sorted block yield some of its outputs under new names, if
// that is all the bindings do. ORDER BY then stays outermost, where it binds the engine.
func (b *block) narrow(bindings []plan.Binding) bool {
	if b.stage != orderStage && b.stage != limitStage || b.distinct != "" {
		return false
	}
	renamed := map[string]string{}
	var outputs []output
	for _, binding := range bindings {
		ref, ok := binding.Expr.(*plan.ColumnRef)
		i := slices.IndexFunc(b.outputs, func(o output) bool { return ok && o.col == ref.Col })
		if i < 0 || renamed[ColumnName(ref.Col)] != "" {
			return false
		}
		renamed[ColumnName(ref.Col)] = ColumnName(binding.Col)
		outputs = append(outputs, output{col: binding.Col, sql: b.outputs[i].value()})
	}
	for _, o := range b.outputs {
		if name := ColumnName(o.col); renamed[name] == "" {
			renamed[name] = o.value()
		}
	}
	for i, term := range b.order {
		if sql, ok := renamed[term.sql]; ok {
			b.order[i].sql = sql
		}
	}
	b.outputs = outputs
	return true
}

func (b *block) String() string {
	if b.stage == closedStage {
		return b.whole
	}
	var sql strings.Builder
	clause := func(keyword, text string) {
		if text != "" {
			sql.WriteString(keyword)
			sql.WriteString(text)
		}
	}
	sql.WriteString("SELECT " + b.distinct + join(b.outputs, ", ", output.String))
	if len(b.outputs) == 0 {
		sql.WriteString(noColumn)
	}
	clause(" FROM ", b.from)
	clause(" WHERE ", strings.Join(b.where, " AND "))
	clause(" GROUP BY ", b.groupBy)
	clause(" ORDER BY ", join(b.order, ", ", func(t orderTerm) string { return t.sql + t.direction }))
	sql.WriteString(b.limit)
	return sql.String()
}
