package bind

import (
	"regexp"
	"strings"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
)

// maxSpelledDepth bounds the nesting of a spelled type.
const maxSpelledDepth = 100

var (
	plainFieldName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	spelledField   = regexp.MustCompile(`^\s*("(?:[^"]|"")*"|[^\s"]+) `)
	spelledScalar  = regexp.MustCompile(`^[a-zA-Z0-9_" ]+(\([\d, ]+\)[a-zA-Z ]*)?`)
)

// Spelling returns a type as the catalog keeps it, such as struct(id integer, "Tags" map(key text, value text[])).
func Spelling(t types.Type) string {
	switch {
	case t.Kind == types.Array && !t.Vector:
		return Spelling(t.Elem()) + "[]"
	case t.Kind == types.Struct, t.Kind == types.Map:
		parts := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			if !plainFieldName.MatchString(f.Name) {
				f.Name = `"` + strings.ReplaceAll(f.Name, `"`, `""`) + `"`
			}
			parts[i] = f.Name + " " + Spelling(f.Type)
		}
		return t.Kind.String() + "(" + strings.Join(parts, ", ") + ")"
	}
	t.Computed = false
	return t.String()
}

// TypeSpelled is the inverse of Spelling.
func TypeSpelled(spelling string) (types.Type, error) {
	r := spellingReader{whole: spelling, rest: spelling}
	t, err := r.read(0)
	if err == nil && r.rest != "" {
		return types.Type{}, r.invalid()
	}
	return t, err
}

type spellingReader struct{ whole, rest string }

func (r *spellingReader) invalid() error {
	return types.Errorf(types.UndefinedObject, "type %q does not exist", r.whole)
}

func (r *spellingReader) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *spellingReader) read(depth int) (t types.Type, err error) {
	switch {
	case depth > maxSpelledDepth:
		return t, r.invalid()
	case r.take("struct("):
		t.Kind = types.Struct
		t.Fields, err = r.fields(depth)
	case r.take("map("):
		t.Kind = types.Map
		if t.Fields, err = r.fields(depth); err == nil && len(t.Fields) != 2 {
			err = r.invalid()
		}
	default:
		t, err = r.scalar()
	}
	for r.take("[]") {
		t = types.ArrayOf(t)
	}
	return t, err
}

func (r *spellingReader) fields(depth int) (fields []types.Field, _ error) {
	for !r.take(")") {
		if len(fields) > 0 && !r.take(",") {
			return nil, r.invalid()
		}
		match := spelledField.FindStringSubmatch(r.rest)
		if match == nil {
			return nil, r.invalid()
		}
		name := match[1]
		if r.take(match[0]); name[0] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		t, err := r.read(depth + 1)
		if err != nil {
			return nil, err
		}
		fields = append(fields, types.Field{Name: name, Type: t})
	}
	return fields, nil
}

func (r *spellingReader) scalar() (types.Type, error) {
	name := spelledScalar.FindString(r.rest)
	r.take(name)
	parsed, err := parser.Parse("SELECT CAST(NULL AS " + name + ")")
	if err != nil {
		return types.Type{}, r.invalid()
	}
	return Type(parsed[0].Tree.GetSelectStmt().GetTargetList()[0].GetResTarget().GetVal().GetTypeCast().GetTypeName())
}
