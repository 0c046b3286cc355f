package emit

import (
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// systemRows asks the server for the rows of a table, with the values of its arguments if it takes any.
func (p *printer) systemRows(n *plan.SystemScan) (types.Batch, error) {
	if n.Table.Call == nil {
		return n.Table.Rows()
	}
	values, err := p.systemArguments(n)
	if err != nil {
		return nil, err
	}
	return n.Table.Call(values)
}

func (p *printer) systemArguments(n *plan.SystemScan) ([]types.Value, error) {
	values := make([]types.Value, len(n.Args))
	for i, arg := range n.Args {
		if arg == nil {
			continue
		}
		var known bool
		if values[i], known = eval.Value(arg, p.plan.Params); !known {
			return nil, types.Errorf(types.FeatureNotSupported, "argument %q of %s.%s must be a constant or a parameter", n.Table.Params[i].Name, n.Table.Schema, n.Table.Name)
		}
	}
	return values, nil
}
