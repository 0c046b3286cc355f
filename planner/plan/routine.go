package plan

import "github.com/dowser/dowser/types"

// Routine is a function that the server computes for one statement, in sight
// of its session and catalog.
type Routine struct {
	// Call may run on several threads at once, and must not keep args.
	Call func(args []types.Value) (types.Value, error)
	// Volatile is set when a call does something, and so must not be shared or made early.
	Volatile bool
	// SeesNull has Call made for NULL arguments too. Otherwise any NULL gives NULL.
	SeesNull bool
}

// Lender lets the engine call a routine until the statement ends, by the ticket that it returns.
type Lender func(r *Routine, args []types.Type, result types.Type) (ticket int64)
