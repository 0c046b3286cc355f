package pgcatalog

import "github.com/dowser/dowser/session/system/model"

// collation has a locale of the C library's, or of Postgres's own provider, or neither if it is the database's.
type collation struct {
	oid                           uint32
	name, provider, libc, builtin string
}

// collations all compare by bytes.
var collations = []collation{
	{model.DefaultCollationOID, "default", "d", "", ""}, {811, "pg_c_utf8", "b", "", "C.UTF-8"},
	{model.CCollationOID, "C", "c", "C", ""}, {951, "POSIX", "c", "POSIX", ""}, {962, "ucs_basic", "b", "", "C"},
}

func serveCollations() {
	serve("pg_collation", fixed(collations...), model.Cells[collation]{
		"oid":                   func(c collation) value { return oid(c.oid) },
		"collname":              func(c collation) value { return name(c.name) },
		"collprovider":          func(c collation) value { return model.Text(c.provider) },
		"collcollate collctype": func(c collation) value { return textOrNull(c.libc) },
		"colllocale":            func(c collation) value { return textOrNull(c.builtin) },
		"collencoding": func(c collation) value {
			if c.builtin == "" {
				return model.Int(-1)
			}
			return model.Int(utf8Encoding)
		},
	})
}
