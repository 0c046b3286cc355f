package metastore

import (
	"context"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// javaFunctions lists those of the scope's schema, or of all if it has none. Other engines cannot run those in SQL.
func (s *scope) javaFunctions(ctx context.Context) ([]*catalog.Function, error) {
	functions, err := s.Functions(ctx, s.schema)
	return slices.DeleteFunc(functions, func(f *catalog.Function) bool { return f.Language != catalog.Java }), err
}

func (h *Handler) findFunction(ctx context.Context, database, name string) (*scope, *catalog.Function, error) {
	s, err := h.enter(ctx, database)
	if err != nil {
		return nil, nil, err
	}
	functions, err := s.javaFunctions(ctx)
	if err != nil {
		return nil, nil, err
	}
	name = closest(strings.ToLower(name), functions)
	if i := slices.IndexFunc(functions, func(f *catalog.Function) bool { return f.Schema == s.schema && f.Name == name }); i >= 0 {
		return s, functions[i], nil
	}
	// Spark looks for the name with these words after it.
	return nil, nil, types.Errorf(types.UndefinedFunction, "Function %s.%s does not exist", DatabaseName(s.schema), name)
}

func functionInHive(f *catalog.Function) *hms.Function {
	owner, kind := shownOwner(f.HiveOwner, f)
	return &hms.Function{
		CatName: new(catalogName(f.Database)), DbName: DatabaseName(f.Schema), FunctionName: strings.ToLower(f.Name), ClassName: f.Body,
		OwnerName: owner, OwnerType: kind, CreateTime: seconds(f.Created), FunctionType: hms.FunctionType_JAVA,
		ResourceUris: mapped(f.Resources, func(r catalog.Resource) *hms.ResourceUri {
			kind, _ := hms.ResourceTypeFromString(strings.ToUpper(r.Type)) // It was checked when it was stored.
			return &hms.ResourceUri{ResourceType: kind, URI: r.URI}
		}),
	}
}

func (s *scope) keepFunction(f *catalog.Function, sent *hms.Function) error {
	f.Schema, f.Name, f.Body = s.schema, strings.ToLower(sent.FunctionName), sent.ClassName
	f.HiveOwner, f.Resources = ownerOf(sent.OwnerName, sent.OwnerType), nil
	for _, r := range sent.ResourceUris {
		if _, err := hms.ResourceTypeFromString(r.ResourceType.String()); err != nil {
			return invalid("a resource is a jar, a file or an archive")
		}
		f.Resources = append(f.Resources, catalog.Resource{Type: strings.ToLower(r.ResourceType.String()), URI: r.URI})
	}
	return s.checkName(f.Name)
}

// GetFunction describes a function.
func (h *Handler) GetFunction(ctx context.Context, database, name string) (_ *hms.Function, err error) {
	defer reading.raise(&err)
	_, f, err := h.findFunction(ctx, database, name)
	if err != nil {
		return nil, err
	}
	return functionInHive(f), nil
}

// GetFunctions lists the functions of a schema that match a pattern.
func (h *Handler) GetFunctions(ctx context.Context, database, pattern string) (_ []string, err error) {
	defer onlyMeta.raise(&err)
	s, err := h.enter(ctx, database)
	if err != nil {
		return nil, err
	}
	functions, err := s.javaFunctions(ctx)
	if err != nil {
		return nil, err
	}
	return matching(pattern, mapped(functions, func(f *catalog.Function) string { return strings.ToLower(f.Name) }))
}

// GetAllFunctions describes the functions of every schema.
func (h *Handler) GetAllFunctions(ctx context.Context) (_ *hms.GetAllFunctionsResponse, err error) {
	defer onlyMeta.raise(&err)
	s, err := h.enterCatalog(ctx, "")
	if err != nil {
		return nil, err
	}
	functions, err := s.javaFunctions(ctx)
	return &hms.GetAllFunctionsResponse{Functions: append([]*hms.Function{}, mapped(functions, functionInHive)...)}, err
}

// CreateFunction registers a Java class as a function.
func (h *Handler) CreateFunction(ctx context.Context, sent *hms.Function) (err error) {
	defer throws{missing: noSuchObject, invalid: invalidObject, taken: alreadyExists}.raise(&err)
	if sent == nil {
		return lacks("function")
	}
	s, err := h.enter(ctx, qualify(sent.CatName, sent.DbName))
	if err != nil {
		return err
	}
	f := &catalog.Function{Language: catalog.Java, Meta: catalog.Meta{Created: s.created(sent.CreateTime)}}
	if err := s.keepFunction(f, sent); err != nil {
		return err
	}
	return reworded(s.noDatabase(s.CreateFunction(ctx, f, false)), types.DuplicateFunction, "Function %s already exists", f.Name)
}

// AlterFunction replaces a function, and may rename it.
func (h *Handler) AlterFunction(ctx context.Context, database, name string, sent *hms.Function) (err error) {
	defer altering.raise(&err)
	if sent == nil {
		return lacks("function")
	}
	s, old, err := h.findFunction(ctx, database, name)
	if err != nil {
		return err
	}
	target, err := h.enterBeside(ctx, s, sent.CatName, sent.DbName)
	if err != nil {
		return err
	}
	return s.AlterFunction(ctx, old.Key(), func(f *catalog.Function) error { return target.keepFunction(f, sent) })
}

// DropFunction drops a function.
func (h *Handler) DropFunction(ctx context.Context, database, name string) (err error) {
	defer reading.raise(&err)
	s, f, err := h.findFunction(ctx, database, name)
	if err != nil {
		return err
	}
	return s.DropFunctions(ctx, []catalog.Key{f.Key()}, false)
}
