package metastore

import (
	"context"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
)

// Clients make these calls in passing, and would stop if they were unknown. They ask for things of which Dowser has none.

// SetUgi takes a client's word for its user, which decides nothing.
func (*Handler) SetUgi(_ context.Context, user string, groups []string) ([]string, error) {
	return append(groups, user), nil
}

// FlushCache has nothing to do, since every call sees the latest catalog.
func (*Handler) FlushCache(context.Context) error { return nil }

// GetConfigValue returns the client's own default, but for the name of the NULL partition.
func (*Handler) GetConfigValue(_ context.Context, name, fallback string) (string, error) {
	if name == "hive.exec.default.partition.name" {
		return catalog.NullPartition, nil
	}
	return fallback, nil
}

// PartitionNameHasValidCharacters accepts any, since names are escaped.
func (*Handler) PartitionNameHasValidCharacters(context.Context, []string, bool) (bool, error) {
	return true, nil
}

// GetMaterializedViewsForRewriting lists none.
func (*Handler) GetMaterializedViewsForRewriting(context.Context, string) ([]string, error) {
	return []string{}, nil
}

// GetPrimaryKeys lists none.
func (*Handler) GetPrimaryKeys(context.Context, *hms.PrimaryKeysRequest) (*hms.PrimaryKeysResponse, error) {
	return &hms.PrimaryKeysResponse{}, nil
}

// GetForeignKeys lists none.
func (*Handler) GetForeignKeys(context.Context, *hms.ForeignKeysRequest) (*hms.ForeignKeysResponse, error) {
	return &hms.ForeignKeysResponse{}, nil
}

// GetUniqueConstraints lists none.
func (*Handler) GetUniqueConstraints(context.Context, *hms.UniqueConstraintsRequest) (*hms.UniqueConstraintsResponse, error) {
	return &hms.UniqueConstraintsResponse{}, nil
}

// GetNotNullConstraints lists none.
func (*Handler) GetNotNullConstraints(context.Context, *hms.NotNullConstraintsRequest) (*hms.NotNullConstraintsResponse, error) {
	return &hms.NotNullConstraintsResponse{}, nil
}

// GetDefaultConstraints lists none.
func (*Handler) GetDefaultConstraints(context.Context, *hms.DefaultConstraintsRequest) (*hms.DefaultConstraintsResponse, error) {
	return &hms.DefaultConstraintsResponse{}, nil
}

// GetCheckConstraints lists none.
func (*Handler) GetCheckConstraints(context.Context, *hms.CheckConstraintsRequest) (*hms.CheckConstraintsResponse, error) {
	return &hms.CheckConstraintsResponse{}, nil
}
