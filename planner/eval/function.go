package eval

import (
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// Function is one of Postgres's functions on numbers or times, written in Go.
// The planner folds constants with it and the engine calls it on rows, so the
// two cannot disagree.
type Function struct {
	// ID is the engine's name for it. There it takes the session's time zone and then its arguments.
	ID string
	// Result is what Call returns. Decimals are returned as text.
	Result types.Type
	// SeesNull is set if a NULL argument need not give NULL.
	SeesNull bool
	Call     body
}

type body = func(z *calendar.Zone, args []types.Value) (types.Value, error)

// overload tells functions of one name apart by their result. Each looks at its arguments' kinds itself.
type overload struct {
	name       string
	kind, elem types.Kind
}

func overloadOf(name string, result types.Type) overload {
	if result.Kind == types.Array {
		return overload{name, result.Kind, result.Elem().Kind}
	}
	return overload{name: name, kind: result.Kind}
}

var functions = map[overload]*Function{}

var operatorWords = strings.NewReplacer("+", "add", "-", "subtract", "*", "multiply", "/", "divide", "^", "raise", "<<", "left", ">>", "right")

func define(name string, result types.Type, call body) *Function {
	f := &Function{ID: "dowser_" + operatorWords.Replace(name) + "_" + result.ShortName(), Result: result, Call: call}
	key := overloadOf(name, result)
	switch {
	case key.kind == types.Numeric:
		f.Result = types.Of(types.Text)
	case key.elem == types.Numeric:
		f.Result = types.ArrayOf(types.Of(types.Text))
	case key.kind == types.Quotient:
		f.ID += "_quotient"
	}
	functions[key] = f
	return f
}

// Lookup returns the function of a name and a result type, or nil. A cast is named "cast".
func Lookup(name string, result types.Type) *Function { return functions[overloadOf(name, result)] }

// Functions returns them all.
func Functions() []*Function {
	var all []*Function
	for _, f := range functions {
		all = append(all, f)
	}
	return all
}

// maxRemembered bounds each cache; clients can write any number of patterns and zones.
const maxRemembered = 256

// remembered caches a function of text. It is called for every row, so reading takes no lock.
func remembered[T any](compute func(string) (T, error)) func(string) (T, error) {
	var cache atomic.Pointer[map[string]T]
	cache.Store(&map[string]T{})
	return func(text string) (T, error) {
		known := *cache.Load()
		if result, ok := known[text]; ok {
			return result, nil
		}
		text = strings.Clone(text) // It may lie in the engine's memory.
		result, err := compute(text)
		if err == nil {
			next := map[string]T{text: result}
			if len(known) < maxRemembered {
				maps.Copy(next, known)
			}
			cache.Store(&next)
		}
		return result, err
	}
}

func zoneFinder(finders ...func(string) (*time.Location, bool)) func(string) (*calendar.Zone, error) {
	return remembered(func(name string) (*calendar.Zone, error) {
		for _, find := range finders {
			if location, ok := find(name); ok {
				return calendar.NewZone(location), nil
			}
		}
		return nil, types.Errorf(types.InvalidParameterValue, "time zone %q not recognized", name)
	})
}

var (
	// SessionZone finds the time zone that a session names.
	SessionZone = zoneFinder(types.FindZone)
	// ArgumentZone finds one that is given to a function, where CET is an abbreviation and has no summer time.
	ArgumentZone = zoneFinder(types.AbbreviatedZone, types.FindZone)
)
