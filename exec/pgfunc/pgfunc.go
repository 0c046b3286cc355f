// Package pgfunc holds the functions that the engine runs in Go, because its
// own would answer differently from Postgres. Package emit calls them by name.
package pgfunc

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/types"
)

var (
	text    = types.Of(types.Text)
	anyType = types.Of(types.Unknown)
)

var functions []duckdb.Function

func define(more ...duckdb.Function) { functions = append(functions, more...) }

// Register adds every function to an engine.
func Register(engine *duckdb.Engine) error {
	for _, f := range functions {
		if err := engine.Register(f); err != nil {
			return err
		}
	}
	return nil
}

// Describe spells a type for a function that must know more of it than the engine does.
func Describe(t types.Type) string {
	spelled, _ := json.Marshal(t) // A Type holds nothing that can fail to encode.
	return string(spelled)
}

// context is what a typed function is told after its value: a described type and a time zone.
type context struct {
	typ  types.Type
	zone *time.Location
}

// maxContexts bounds the cache of contexts; clients can make any number of types.
const maxContexts = 1024

var contexts struct {
	sync.RWMutex
	known map[[2]string]context
}

func contextOf(described, zone types.Value) (context, error) {
	contexts.RLock()
	c, ok := contexts.known[[2]string{described.Str(), zone.Str()}]
	contexts.RUnlock()
	if ok {
		return c, nil
	}
	if err := json.Unmarshal([]byte(described.Str()), &c.typ); err != nil {
		return c, err
	}
	if c.zone, ok = types.FindZone(zone.Clone().Str()); !ok {
		return c, types.Errorf(types.InvalidParameterValue, "time zone %q not recognized", zone.Str())
	}
	contexts.Lock()
	defer contexts.Unlock()
	if contexts.known == nil || len(contexts.known) >= maxContexts {
		contexts.known = map[[2]string]context{}
	}
	contexts.known[[2]string{described.Clone().Str(), zone.Clone().Str()}] = c
	return c, nil
}

// typedFunction makes a function of a value, a described type and a time zone.
func typedFunction(name string, arg, result types.Type, call func(types.Value, context) (types.Value, error)) duckdb.Function {
	return duckdb.Function{
		Name: name, Args: []types.Type{arg, text, text}, Result: result,
		Call: func(args []types.Value) (types.Value, error) {
			c, err := contextOf(args[1], args[2])
			if err != nil {
				return types.Null, err
			}
			return call(args[0], c)
		},
	}
}

// as gives a value, which has the engine's kinds, those of its SQL type.
func as(v types.Value, t types.Type) types.Value {
	switch k := v.Kind(); {
	case k.IsNested():
		items := make([]types.Value, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = as(item, t.Fields[i%len(t.Fields)].Type)
		}
		return types.NewNested(t.Kind, items)
	case k.IsString():
		return types.NewString(t.Kind, v.Str())
	case k == types.Int8 && t.Kind.IsOID():
		return types.NewInt(t.Kind, v.Int())
	case k.IsFloat():
		return types.NewFloat(t.Kind, v.Float())
	}
	return v
}
