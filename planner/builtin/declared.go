package builtin

import "github.com/dowser/dowser/types"

// Declared returns the signature of a function that a user has defined.
func Declared(name string, params []types.Type) *Signature {
	s := &Signature{Name: name}
	for _, t := range params {
		s.params = append(s.params, pattern{typ: t})
	}
	return s
}

// Beats reports whether m fits its arguments better than another match of them.
func (m Match) Beats(o Match) bool { return m.compare(o) > 0 }

// Assignable reports whether Postgres converts a value of one type when a column or a function's result has the other.
func Assignable(from, to types.Type) bool {
	f, t := from.Kind, to.Kind
	switch {
	case Implicit(from, to), t.IsString():
		return true
	case f == types.Array && t == types.Array:
		return Assignable(from.Elem(), to.Elem())
	case f.IsString(), f == types.Bool, t == types.Bool, f == types.JSONB && t.IsNumber():
		return false
	}
	return Explicit(from, to)
}
