package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/dowser/dowser/lake/format"
)

// hintChecksumPath is where Hadoop keeps the checksum of a local hint.
const hintChecksumPath = metadataFolder + "/.version-hint.text.crc"

// folderKeeper commits to a file-system table, by taking the next name in its metadata folder.
type folderKeeper struct{ *editor }

func (k *folderKeeper) load(ctx context.Context) (*base, error) {
	if registered, err := k.metastore.MetadataFile(ctx); err != nil {
		return nil, err
	} else if registered != "" {
		return nil, yielded("a client of the metastore has taken the table over")
	}
	name, err := CurrentFile(ctx, k.door)
	if err != nil {
		return nil, err
	}
	b, err := readBase(ctx, k.door, name)
	if err == nil && b.file.naming != byRename {
		return nil, unowned("its metadata file %q belongs to a catalog that Dowser does not know", name).
			WithHint("Declare the table with the option catalog, or have its writers use Dowser's metastore.")
	}
	return b, err
}

// readBase reads a file in the table's metadata folder.
func readBase(ctx context.Context, folder format.Folder, name string) (*base, error) {
	raw, err := folder.ReadFile(ctx, name)
	if err != nil {
		return nil, unreadable("metadata file", name, err)
	}
	meta, err := parseMetadata(name, raw)
	if err != nil {
		return nil, err
	}
	meta.inFolder = true
	b := &base{metadata: meta, raw: raw}
	if named := candidates([]format.Entry{{Path: name}}); len(named) > 0 {
		b.file = named[0]
	}
	return b, nil
}

func (k *folderKeeper) send(ctx context.Context, b *base, u *update) error {
	next, err := b.next(u, k.recorded(b.file.Path))
	if err != nil {
		return err
	}
	number := b.file.number + 1
	name := fmt.Sprintf("%s/v%d%s", metadataFolder, number, next.suffix)
	if err := k.door.Put(ctx, name, next.raw); err != nil {
		// A store that has sent a request twice finds its own file in the way.
		switch there, readErr := k.door.ReadFile(ctx, name); {
		case readErr != nil || !errors.Is(err, fs.ErrExist):
			return unknown(err)
		case !bytes.Equal(there, next.raw):
			return ErrLostRace
		}
	}
	k.writeHint(ctx, number)
	k.discard(ctx, next.obsolete(b.roots(k.door))...)
	return nil
}

// writeHint replaces the hint, as Hadoop does. Readers look past one that lags, and the commit stands without it.
func (k *folderKeeper) writeHint(ctx context.Context, number int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyingTime)
	defer cancel()
	k.discard(ctx, hintChecksumPath, hintPath)
	_ = k.door.Put(ctx, hintPath, strconv.AppendInt(nil, number, 10))
}
