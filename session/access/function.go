package access

import "github.com/dowser/dowser/catalog"

// ReadsBody reports whether the role may read a function's text, which like a view's can name any column of the relations in it.
func (g Guard) ReadsBody(f *catalog.Function) bool {
	like := &catalog.View{}
	for _, name := range f.Reads {
		like.Sources = append(like.Sources, catalog.Source{Meant: name})
	}
	return g.Rights.Owns(f) || g.ReadsSources(like)
}
