package pgcatalog

import (
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// classes has the OIDs of the catalogs whose objects can have a comment.
var classes = map[string]uint32{"pg_namespace": 2615, "pg_class": 1259, "pg_proc": 1255, "pg_database": 1262, "pg_authid": 1260}

// description is a comment on an object, or on a column by its number.
type description struct {
	object, class uint32
	column        int
	text          string
}

func init() {
	cells := model.Cells[description]{
		"objoid":      func(d description) value { return model.Int(d.object) },
		"classoid":    func(d description) value { return model.Int(d.class) },
		"description": func(d description) value { return model.Text(d.text) },
	}
	serve("pg_shdescription", sharedDescriptions, cells)
	serve("pg_description", descriptions, model.Cells[description]{
		"objoid": cells["objoid"], "classoid": cells["classoid"], "description": cells["description"],
		"objsubid": func(d description) value { return model.Int(d.column) },
	})
	function("obj_description", "oid -> text; oid, name -> text", func(m *model.Model, args []value) value {
		if r := m.Relation(oidOf(args[0])); r != nil && (len(args) == 1 || args[1].Str() == "pg_class") {
			return textOrNull(r.Object.Common().Comment)
		}
		return describe(otherDescriptions(m), args)
	})
	function("shobj_description", "oid, name -> text", func(m *model.Model, args []value) value { return describe(sharedDescriptions(m), args) })
	function("col_description", "oid, int4 -> text", func(m *model.Model, args []value) value {
		r := m.Relation(oidOf(args[0]))
		if r == nil {
			return types.Null
		}
		if args[1].Int() == 0 {
			return textOrNull(r.Object.Common().Comment)
		}
		for _, c := range commentable(r) {
			if int64(c.Number) == args[1].Int() {
				return textOrNull(columnComment(c))
			}
		}
		return types.Null
	})
}

// describe finds a comment by an OID and, if it is given, the name of a catalog.
func describe(all []description, args []value) value {
	for _, d := range all {
		if d.object == oidOf(args[0]) && (len(args) == 1 || d.class == classes[args[1].Str()]) {
			return model.Text(d.text)
		}
	}
	return types.Null
}

func withText(all []description) []description {
	return slices.DeleteFunc(all, func(d description) bool { return d.text == "" })
}

func descriptions(m *model.Model) []description {
	all, class := otherDescriptions(m), classes["pg_class"]
	for _, r := range m.Relations() {
		all = append(all, description{object: r.OID, class: class, text: r.Object.Common().Comment})
		for _, c := range commentable(r) {
			all = append(all, description{object: r.OID, class: class, column: c.Number, text: columnComment(c)})
		}
	}
	return withText(all)
}

// commentable returns a relation's columns, unless its record shows that none has a comment. That spares reading its files.
func commentable(r *model.Relation) []*model.Column {
	if record, ok := r.Object.(catalog.Relation); !ok || !record.HasColumnComments() {
		return nil
	}
	return r.Columns()
}

func columnComment(c *model.Column) string {
	return c.Relation.Object.(catalog.Relation).ColumnComment(c.Name)
}

// otherDescriptions are those of schemas and functions.
func otherDescriptions(m *model.Model) (all []description) {
	for _, s := range m.Schemas() {
		all = append(all, description{object: s.OID, class: classes["pg_namespace"], text: s.Object.Comment})
	}
	for _, f := range m.Functions() {
		all = append(all, description{object: f.OID, class: classes["pg_proc"], text: f.Function.Comment})
	}
	return withText(all)
}

func sharedDescriptions(m *model.Model) (all []description) {
	for _, d := range m.Databases() {
		all = append(all, description{object: d.OID, class: classes["pg_database"], text: d.Object.Comment})
	}
	for _, role := range m.State.Roles() {
		all = append(all, description{object: m.RoleOID(role.Name), class: classes["pg_authid"], text: role.Comment})
	}
	return withText(all)
}
