package session

import (
	"context"

	"github.com/dowser/dowser/session/define"
)

// FollowCatalog makes the catalog's foreign tables part of the lake, from now on.
func (s *Services) FollowCatalog(ctx context.Context) error {
	return define.Follow(ctx, s.Catalog, s.Database, s.Lake)
}
