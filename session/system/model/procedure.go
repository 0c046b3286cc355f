package model

import (
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/types"
)

// Function is one overload of a function that the server computes.
type Function struct {
	*builtin.Signature
	// Call may run on several threads at once, and must not keep args.
	Call func(m *Model, args []types.Value) (types.Value, error)
	// SeesNull has Call made for NULL arguments too. Otherwise any NULL gives NULL.
	SeesNull bool
	// Columns, if set, are those of the rows that the function returns.
	Columns []types.Field
}

// FirstProcedureOID is that of the first of System.Procedures, and the rest follow it.
const FirstProcedureOID = 6000

// Procedure is a row of pg_proc.
type Procedure struct {
	OID    uint32
	Name   string
	Class  builtin.Class
	Params []*Type
	Result *Type
	// Called is set for one that only CALL runs.
	Called bool

	// Function and Model are nil for the system's, which are in pg_catalog.
	Function *catalog.Function
	Model    *Model
	// Veiled is set if the role may not read its body.
	Veiled bool
}

// Procedure returns the function with an OID, or nil.
func (m *Model) Procedure(oid uint32) *Procedure {
	if all := m.System.Procedures(); oid >= FirstProcedureOID && int(oid-FirstProcedureOID) < len(all) {
		return &all[oid-FirstProcedureOID]
	}
	for i, p := range m.Functions() {
		if p.OID == oid {
			return &m.functions[i]
		}
	}
	return nil
}

// Arguments lists the types of the parameters.
func (p *Procedure) Arguments(separator string) string {
	names := make([]string, len(p.Params))
	for i, t := range p.Params {
		names[i] = t.SQLName
	}
	return strings.Join(names, separator)
}
