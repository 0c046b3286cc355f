package session

import (
	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/system"
)

// requireExecute checks the privilege to call a procedure or function of the schema dowser.
func (r *resolver) requireExecute(name string) error {
	state, err := r.state()
	if err != nil {
		return err
	}
	if f := state.Object(catalog.Key{Kind: catalog.FunctionKind, Database: r.session.services.Database, Schema: system.Schema, Name: name}); f != nil {
		return state.Rights(r.session.actor()).Require(catalog.Execute, f)
	}
	return nil
}
