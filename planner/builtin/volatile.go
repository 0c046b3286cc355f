package builtin

import "github.com/dowser/dowser/planner/plan"

// IsVolatile reports whether e is itself a call that may answer differently each time.
func IsVolatile(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	if !ok {
		return false
	}
	class, _ := ClassOf(call.Name)
	return class == Volatile || call.Routine != nil && call.Routine.Volatile
}
