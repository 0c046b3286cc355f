package pgcatalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// languageOIDs are Postgres's, but for Java's.
var languageOIDs = map[string]uint32{"internal": 12, catalog.SQL: 14, catalog.Java: 15}

func init() {
	var languages []entry
	for _, name := range []string{"internal", catalog.SQL, catalog.Java} {
		languages = append(languages, entry{oid: languageOIDs[name], name: name})
	}
	serveEntries("pg_language", "lanname", "", languages...)
	ofProcedure("pg_get_function_arguments", "oid -> text", func(p *procedure) value { return model.Text(parameterList(p, true)) })
	ofProcedure("pg_get_function_identity_arguments", "oid -> text", func(p *procedure) value { return model.Text(parameterList(p, false)) })
	ofProcedure("pg_get_function_sqlbody", "oid -> text", func(p *procedure) value { return textOrNull(inlineBody(p)) })
	ofProcedure("pg_get_functiondef", "oid -> text", func(p *procedure) value { return textOrNull(functionDefinition(p)) })
}

// recordOf returns the record of a user's function, and for one of the system's what is true of them all.
func recordOf(p *procedure) *catalog.Function { return cmp.Or(p.Function, systemFunction) }

var systemFunction = &catalog.Function{Language: "internal", Volatility: "stable"}

func parameterNames(p procedure) value {
	parameters := recordOf(&p).Parameters
	if !slices.ContainsFunc(parameters, func(c catalog.Column) bool { return c.Name != "" }) {
		return types.Null
	}
	return model.List(parameters, func(c catalog.Column) value { return model.Text(c.Name) })
}

func parameterList(p *procedure, withDefaults bool) string {
	f := p.Function
	if f == nil {
		return p.Arguments(", ")
	}
	texts := make([]string, len(p.Params))
	for i, t := range p.Params {
		if texts[i] = t.SQLName; f.Parameters[i].Name != "" {
			texts[i] = parser.Quote(f.Parameters[i].Name) + " " + texts[i]
		}
		if at := i - len(p.Params) + len(f.Defaults); at >= 0 && withDefaults {
			texts[i] += " DEFAULT " + f.Defaults[at]
		}
	}
	return strings.Join(texts, ", ")
}

// inlineBody returns a body that is not written as a string, and nothing for others.
func inlineBody(p *procedure) string {
	switch form := recordOf(p).Form; {
	case p.Veiled || form == "":
		return ""
	case form == catalog.Returned:
		return "RETURN " + p.Body()
	}
	return "BEGIN ATOMIC\n " + p.Body() + ";\nEND"
}

// functionDefinition lays the statement out as Postgres does, since psql looks for the line where the body begins.
func functionDefinition(p *procedure) string {
	f := p.Function
	if f == nil || f.Builtin || p.Veiled {
		return ""
	}
	text := "CREATE OR REPLACE FUNCTION " + p.QualifiedName() + "(" + parameterList(p, true) + ")\n RETURNS " + p.Result.SQLName + "\n LANGUAGE " + f.Language + "\n"
	options := strings.Fields(strings.ToUpper(f.Volatility))
	if f.Strict {
		options = append(options, "STRICT")
	}
	if len(options) > 0 {
		text += " " + strings.Join(options, " ") + "\n"
	}
	if f.Form != "" {
		return text + inlineBody(p) + "\n"
	}
	tag := "$function"
	for strings.Contains(f.Body, tag) {
		tag += "x"
	}
	return text + "AS " + tag + "$" + f.Body + tag + "$\n"
}
