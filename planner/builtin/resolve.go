package builtin

import (
	"errors"
	"slices"

	"github.com/dowser/dowser/types"
)

// The ways in which Resolve fails.
var (
	ErrNoMatch   = errors.New("no overload fits")
	ErrAmbiguous = errors.New("several overloads fit")
)

// Match is a signature applied to arguments.
type Match struct {
	*Signature
	// Params are the types to convert the arguments to.
	Params []types.Type
	// Result is Unknown when the binder works it out from the arguments.
	Result types.Type
	// exact, preferred and textual count the arguments that need no
	// conversion, that become their family's preferred type, and that are
	// untyped and become text. They rank matches, in that order.
	exact, preferred, textual int
}

// Resolve picks the overload of a function for the given argument types.
func Resolve(name string, args []types.Type) (Match, error) { return Choose(signatures[name], args) }

// Choose is Resolve among the given overloads.
func Choose(overloads []*Signature, args []types.Type) (Match, error) {
	var best []Match
	for _, s := range overloads {
		m, ok := s.apply(args)
		if !ok {
			continue
		}
		if len(best) == 0 || m.compare(best[0]) > 0 {
			best = append(best[:0], m)
		} else if m.compare(best[0]) == 0 {
			best = append(best, m)
		}
	}
	switch len(best) {
	case 0:
		return Match{}, ErrNoMatch
	case 1:
		return best[0], nil
	}
	return Match{}, ErrAmbiguous
}

// ResolveOperator is Resolve, except that an untyped operand is first taken to have the other's type.
func ResolveOperator(name string, args []types.Type) (Match, error) {
	if len(args) == 2 && (args[0].Kind == types.Unknown) != (args[1].Kind == types.Unknown) {
		known, _ := Common(args[0], args[1])
		for _, s := range signatures[name] {
			if m, ok := s.apply([]types.Type{known, known}); ok && m.exact == 2 {
				return m, nil
			}
		}
	}
	return Resolve(name, args)
}

func (m Match) compare(o Match) int {
	return slices.Compare([]int{m.exact, m.preferred, m.textual}, []int{o.exact, o.preferred, o.textual})
}

func (s *Signature) apply(args []types.Type) (Match, bool) {
	if len(args) < len(s.params) || len(args) > len(s.params) && !s.variadic {
		return Match{}, false
	}
	common, ok := s.commonElement(args)
	if !ok {
		return Match{}, false
	}
	m := Match{Signature: s, Params: make([]types.Type, len(args))}
	for i, arg := range args {
		p := s.param(i)
		m.Params[i] = p.instantiate(common, arg)
		if !Implicit(arg, m.Params[i]) {
			return Match{}, false
		}
		m.rank(p, arg)
	}
	switch s.result.shape {
	case first:
		m.Result = Unbounded(m.Params[0])
	case scaled:
	default:
		m.Result = s.result.instantiate(common, types.Type{})
	}
	return m, true
}

func (m *Match) rank(p pattern, arg types.Type) {
	want := p.typ.Kind
	switch {
	case p.shape == array && arg.Kind == types.Array:
		m.exact++
	case p.shape != concrete:
	case arg.Kind == want, arg.Kind == types.Quotient && want == types.Numeric:
		m.exact++
	case arg.Kind == types.Unknown && want == types.Text:
		m.preferred++
		m.textual++
	case want == types.Float8, want == types.Text, want == types.TimestampTZ:
		m.preferred++
	}
}

func (s *Signature) param(i int) pattern { return s.params[min(i, len(s.params)-1)] }

// commonElement returns what T stands for.
func (s *Signature) commonElement(args []types.Type) (common types.Type, ok bool) {
	for i, arg := range args {
		switch shape := s.param(i).shape; {
		case arg.Kind == types.Unknown, shape != element && shape != array:
			continue
		case shape == array && arg.Kind != types.Array:
			return common, false
		case shape == array:
			arg = arg.Elem()
		}
		if common, ok = Common(common, arg); !ok {
			return common, false
		}
	}
	if common.Kind == types.Unknown {
		common = types.Of(types.Text)
	}
	return common, true
}

func (p pattern) instantiate(common, arg types.Type) types.Type {
	switch {
	case p.shape == element:
		return common
	case p.shape == array:
		return types.ArrayOf(common)
	case p.shape == anything && arg.Kind == types.Unknown:
		return types.Of(types.Text)
	case p.shape == anything:
		return arg
	}
	return p.typ
}

// Example returns argument types that select s, with integer for the open ones.
func (s *Signature) Example() []types.Type {
	args := make([]types.Type, len(s.params))
	for i, p := range s.params {
		args[i] = p.instantiate(types.Of(types.Int4), types.Of(types.Int4))
	}
	return args
}
