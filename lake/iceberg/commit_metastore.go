package iceberg

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
)

// Metastore is a table's place in Dowser's metastore. Its clients may commit to any table, and keep that table there from then on.
type Metastore interface {
	// MetadataFile returns the table's metadata_location. It is empty if the metastore does not keep the table.
	MetadataFile(ctx context.Context) (string, error)
	// Locked does work under the lock that clients take to commit.
	Locked(ctx context.Context, work func(context.Context) error) error
	// Swap changes the metadata_location, within Locked. It fails with ErrLostRace if that is no longer the
	// old one, or the lock has run out. Figures are new values for such other properties as the table has.
	Swap(ctx context.Context, old, next string, figures map[string]string) error
}

// metastoreKeeper commits as Iceberg's Hive catalog does.
type metastoreKeeper struct{ *editor }

func (k *metastoreKeeper) load(ctx context.Context) (*base, error) {
	location, err := k.metastore.MetadataFile(ctx)
	if err != nil {
		return nil, err
	}
	folder := canonicalFolder(k.door.Location())
	name := roots{folder: folder}.resolve(location)
	if path.Dir(name) != metadataFolder {
		return nil, unowned("its metadata_location is not in its own metadata folder")
	}
	b, err := readBase(ctx, k.door, name)
	switch {
	case err != nil:
		return nil, err
	case canonicalFolder(b.Location) != folder:
		return nil, unowned("its metadata records another location than the one where it lies")
	case b.file.naming == byRename:
		return nil, unowned("it was registered from a file-system table, whose writers would not see the commit").WithHint(TakeOverHint)
	}
	b.location = location
	return b, nil
}

// TakeOverHint says how a table from elsewhere becomes the metastore's own.
const TakeOverHint = "Move its writers to Dowser's metastore. The table can be changed once one of them has committed there."

func (k *metastoreKeeper) send(ctx context.Context, b *base, u *update) error {
	next, err := b.next(u, b.location)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s/%05d-%s%s", metadataFolder, b.file.number+1, k.newID(), next.suffix)
	if err := k.door.Put(ctx, name, next.raw); err != nil {
		k.discard(ctx, name)
		return err
	}
	switch err := k.metastore.Swap(ctx, b.location, k.recorded(name), u.figures(b)); {
	case errors.Is(err, ErrLostRace):
		k.discard(ctx, name)
		return err
	case err != nil:
		return unknown(err)
	}
	k.discard(ctx, next.obsolete(b.roots(k.door))...)
	return nil
}

// figures returns what Iceberg's Java client keeps among a table's properties, as it is after the update.
func (u *update) figures(b *base) map[string]string {
	if u.add == nil {
		return map[string]string{"snapshot-count": strconv.Itoa(len(b.Snapshots) - len(u.removeSnapshots))}
	}
	return map[string]string{
		"snapshot-count":                strconv.Itoa(len(b.Snapshots) + 1),
		"current-snapshot-id":           strconv.FormatInt(u.add.ID, 10),
		"current-snapshot-timestamp-ms": strconv.FormatInt(u.add.Time, 10),
		"current-snapshot-summary":      string(encode(u.add.Summary)),
		"numFiles":                      u.add.Summary["total-data-files"],
		"numRows":                       u.add.Summary["total-records"],
		"totalSize":                     u.add.Summary["total-files-size"],
	}
}
