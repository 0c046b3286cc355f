package transfer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	hive "github.com/beltran/gohive/hive_metastore"
)

// survey looks for what a running metastore holds beside its objects.
type survey struct {
	*Remote
	wanted func(database, table string) bool
	tell   func(database, table, what string)
}

// Extras implements Source. Every metastore has the roles admin and public, and the privilege of admin.
func (r *Remote) Extras(ctx context.Context, wanted func(database, table string) bool, tell func(database, table, what string)) error {
	s := survey{r, wanted, tell}
	err := errors.Join(
		s.tolerate("", "", "other catalogs", s.catalogs(ctx)),
		s.tolerate("", "", "roles", s.roles(ctx)),
		s.tolerate("", "", "privileges", s.privileges(ctx)))
	if err != nil {
		return err
	}
	databases, err := r.GetAllDatabases(ctx)
	for _, database := range databases {
		if err == nil && wanted(database, "") {
			err = s.tolerate(database, "", "constraints and indexes", s.database(ctx, database))
		}
	}
	return err
}

// tolerate passes over a call that this version of Hive lacks, and tells of one that it refuses.
func (s survey) tolerate(database, table, what string, err error) error {
	if cause, refused := refusal(err); refused {
		s.tell(database, table, fmt.Sprintf("any %s, which the metastore would not list: %s", what, cause))
	} else if !errors.Is(err, errUnknownCall) {
		return err
	}
	return nil
}

func (s survey) catalogs(ctx context.Context) error {
	result, err := s.GetCatalogs(ctx)
	if err != nil {
		return err
	}
	for _, name := range result.Names {
		if name != defaultCatalog {
			s.tell("", "", "the catalog "+name)
		}
	}
	return nil
}

func (s survey) roles(ctx context.Context) error {
	names, err := s.GetRoleNames(ctx)
	for _, name := range names {
		if name != "admin" && name != "public" {
			s.tell("", "", "the role "+name)
		}
	}
	return err
}

// privileges asks for those of no principal on no object, which means all.
func (s survey) privileges(ctx context.Context) error {
	args := &hive.ThriftHiveMetastoreListPrivilegesArgs{HiveObject: &hive.HiveObjectRef{}}
	return s.stream(ctx, "list_privileges", args, func(protocol thrift.TProtocol) error {
		var p hive.HiveObjectPrivilege
		if err := p.Read(ctx, protocol); err != nil || p.HiveObject == nil || p.GrantInfo == nil {
			return err
		}
		on := p.HiveObject
		builtIn := on.DbName == "" && p.PrincipalName == "admin" && p.PrincipalType == hive.PrincipalType_ROLE
		if builtIn || !s.wanted(on.DbName, on.ObjectName) {
			return nil
		}
		what := fmt.Sprintf("the privilege %s of %s %s", p.GrantInfo.Privilege, strings.ToLower(p.PrincipalType.String()), p.PrincipalName)
		if on.ColumnName != "" {
			what += " on the column " + on.ColumnName
		}
		if len(on.PartValues) > 0 {
			what += " on a partition"
		}
		s.tell(on.DbName, on.ObjectName, what)
		return nil
	})
}

func (s survey) database(ctx context.Context, database string) error {
	tables, err := s.GetAllTables(ctx, database)
	for _, table := range tables {
		if err != nil || !s.wanted(database, table) {
			continue
		}
		indexErr := s.listNames(ctx, "get_index_names", database, table, func(name string) { s.tell(database, table, "the index "+name) })
		if err = s.tolerate(database, table, "indexes", indexErr); err == nil {
			err = s.constraints(ctx, database, table)
		}
	}
	return err
}

// namesIn returns the names of the constraints in an answer, which lists one for each column.
func namesIn[Answer, Constraint any](list func(*Answer) []Constraint, name func(Constraint) string) func(*Answer, error) ([]string, error) {
	return func(answer *Answer, err error) (names []string, _ error) {
		if err != nil {
			return nil, err
		}
		for _, c := range list(answer) {
			names = append(names, name(c))
		}
		return union([][]string{names}), nil
	}
}

func (s survey) constraints(ctx context.Context, database, table string) (failure error) {
	report := func(names []string, err error) {
		for _, name := range names {
			s.tell(database, table, "the constraint "+name)
		}
		if failure == nil {
			failure = s.tolerate(database, table, "constraints", err)
		}
	}
	report(namesIn((*hive.PrimaryKeysResponse).GetPrimaryKeys, (*hive.SQLPrimaryKey).GetPkName)(
		s.GetPrimaryKeys(ctx, &hive.PrimaryKeysRequest{DbName: database, TblName: table})))
	report(namesIn((*hive.ForeignKeysResponse).GetForeignKeys, (*hive.SQLForeignKey).GetFkName)(
		s.GetForeignKeys(ctx, &hive.ForeignKeysRequest{ForeignDbName: database, ForeignTblName: table})))
	report(namesIn((*hive.UniqueConstraintsResponse).GetUniqueConstraints, (*hive.SQLUniqueConstraint).GetUkName)(
		s.GetUniqueConstraints(ctx, &hive.UniqueConstraintsRequest{CatName: defaultCatalog, DbName: database, TblName: table})))
	report(namesIn((*hive.NotNullConstraintsResponse).GetNotNullConstraints, (*hive.SQLNotNullConstraint).GetNnName)(
		s.GetNotNullConstraints(ctx, &hive.NotNullConstraintsRequest{CatName: defaultCatalog, DbName: database, TblName: table})))
	report(namesIn((*hive.DefaultConstraintsResponse).GetDefaultConstraints, (*hive.SQLDefaultConstraint).GetDcName)(
		s.GetDefaultConstraints(ctx, &hive.DefaultConstraintsRequest{CatName: defaultCatalog, DbName: database, TblName: table})))
	report(namesIn((*hive.CheckConstraintsResponse).GetCheckConstraints, (*hive.SQLCheckConstraint).GetDcName)(
		s.GetCheckConstraints(ctx, &hive.CheckConstraintsRequest{CatName: defaultCatalog, DbName: database, TblName: table})))
	return failure
}
