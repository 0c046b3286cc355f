package lake

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"
)

// surveyLife is how long the classes of a logged table's files are trusted while some are archived.
const surveyLife = time.Minute

// Stored returns the table's files as their store has them, in order. One that has gone is left out.
func (s *Snapshot) Stored(ctx context.Context) ([]StoredFile, error) {
	if s.memo == nil {
		return nil, nil
	}
	var listed map[string]Object
	if s.schema != nil {
		var err error
		if listed, err = s.listObjects(ctx); err != nil {
			return nil, err
		}
	}
	known := s.records().recollect(ctx)
	stored := make([]StoredFile, 0, len(s.Files))
	for _, f := range s.Files {
		o := f.version.object(s.Path(f))
		if !s.remote(f) {
			stored = append(stored, StoredFile{File: f, Written: o.Modified, object: o})
			continue
		}
		if s.schema != nil {
			var found bool
			if o, found = listed[o.Key]; !found {
				continue
			} else if o.Storage.Archived() != f.Archived() {
				s.doubtStorage()
			}
		}
		moves, err := known.moved()
		if err != nil {
			return nil, err
		}
		m, err := known.history(ctx, moves.records, o)
		unrecorded := false
		if err == nil { // A copy that kept the ETag needs settling too, or its token would go on vouching for any object.
			unrecorded, err = known.landed(ctx, m, o)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		stored = append(stored, StoredFile{
			File: f, Storage: o.Storage, Written: m.Written, Held: m.Held, Borrowed: s.schema != nil && !within(o.Key, s.Root),
			object: o, origin: m.Origin, unrecorded: unrecorded,
		})
	}
	return stored, nil
}

// OnBucket reports whether a file lies where there are storage classes.
func (f StoredFile) OnBucket() bool { return IsURL(f.object.Key) }

func (s *Snapshot) records() *records { return s.lake.roots.recordsOf(s.address) }

// listObjects returns the remote files of a table with a log, by address. It drops the pins of those that have been written again.
func (s *Snapshot) listObjects(ctx context.Context) (map[string]Object, error) {
	remote, ok := s.lake.roots.remote.(*remoteVolume)
	if !ok || !s.Copied(s.Files) {
		return nil, nil
	}
	objects := map[string]Object{}
	if IsURL(s.Root) {
		bucket, err := remote.openBucket(s.Root)
		if err != nil {
			return nil, err
		}
		listed, err := bucket.List(ctx, "")
		if err != nil {
			return nil, err
		}
		for _, o := range listed {
			o.Key = join(s.Root, o.Key)
			objects[o.Key] = o
		}
	}
	outside := make([]Object, len(s.Files))
	var askers errgroup.Group
	askers.SetLimit(footerReaders)
	for i, f := range s.Files {
		if address := s.Path(f); IsURL(address) && !within(address, s.Root) {
			askers.Go(func() (err error) {
				if outside[i], err = remote.stat(ctx, address); errors.Is(err, fs.ErrNotExist) {
					return nil
				}
				return err
			})
		}
	}
	if err := askers.Wait(); err != nil {
		return nil, err
	}
	for i, f := range s.Files {
		if outside[i].Key != "" {
			objects[outside[i].Key] = outside[i]
		}
		if o, found := objects[s.Path(f)]; found {
			remote.unpinUnless(s.logged(f), o.Stamp)
		}
	}
	return objects, nil
}

// stat returns an object with its address as its Key.
func (v *remoteVolume) stat(ctx context.Context, address string) (Object, error) {
	bucket, key, err := v.locate(address)
	if err != nil {
		return Object{}, err
	}
	o, err := bucket.Stat(ctx, key)
	if err == nil {
		o.Key = address
	}
	return o, err
}

// survey returns the snapshot of a table with a log, with each file's Storage. No log has that, so it takes
// a listing, which is made from when a read is refused until no file is archived.
func (r *reading) survey(ctx context.Context, t *table, now time.Time) {
	s := *r.snapshot
	s.lake = t.lake
	objects, err := s.listObjects(ctx)
	if err != nil {
		t.memo.surveyed.Store(false)
		return // The read of an archived file is refused all the same.
	}
	s.Files = make([]*File, len(s.Files))
	lasting := false
	for i, f := range r.snapshot.Files {
		s.Files[i] = f
		if storage := objects[s.Path(f)].Storage; storage.Class >= Archive {
			s.Files[i], lasting = new(*f), true
			s.Files[i].version.storage = storage
			if f.Unread {
				s.Files[i].version = s.Files[i].version.refused()
			}
		}
	}
	if r.snapshot = &s; lasting {
		r.expireBy(now.Add(surveyLife))
	} else {
		t.memo.surveyed.Store(false)
	}
}
