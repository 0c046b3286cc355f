package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// distantStore passes for a bucket, and counts its reads.
type distantStore struct {
	lake.Store
	reads atomic.Int64
	// mute refuses marks, and down every listing.
	mute, down atomic.Bool
}

func (*distantStore) Path(key string) string { return "s3://bucket/" + key }

func (s *distantStore) List(ctx context.Context, folder string) ([]lake.Object, error) {
	if s.reads.Add(1); s.down.Load() {
		return nil, syscall.EIO
	}
	return s.Store.List(ctx, folder)
}

// Folders leaves out those with no committed object.
func (s *distantStore) Folders(ctx context.Context, folder string) ([]string, error) {
	s.reads.Add(1)
	names, err := s.Store.Folders(ctx, folder)
	return slices.DeleteFunc(names, func(name string) bool {
		objects, _ := s.Store.List(ctx, path.Join(folder, name))
		return objects == nil
	}), err
}

func (s *distantStore) Stat(ctx context.Context, key string) (lake.Object, error) {
	s.reads.Add(1)
	return s.Store.Stat(ctx, key)
}

func (s *distantStore) Open(ctx context.Context, key string) (lake.Reader, error) {
	s.reads.Add(1)
	return s.Store.Open(ctx, key)
}

func (s *distantStore) Create(ctx context.Context, key string) (lake.Writer, error) {
	if s.mute.Load() && strings.HasPrefix(key, newsFolder) {
		return nil, fs.ErrPermission
	}
	return s.Store.Create(ctx, key)
}

// distantPair returns two processes' repositories on one bucket.
func distantPair(t *testing.T) (writer, reader *Repository, writers, readers *distantStore) {
	disk := lake.NewDisk(t.TempDir())
	writers, readers = &distantStore{Store: disk}, &distantStore{Store: disk}
	return Open(writers), Open(readers), writers, readers
}

func activeSince(t *testing.T, r *Repository, since time.Time) (text string) {
	t.Helper()
	active, warnings, err := r.ActiveSince(t.Context(), since)
	must(t, err)
	for _, ix := range active {
		text += fmt.Sprintf("%s@%d ", ix.Name, ix.Version)
	}
	return strings.TrimSpace(text + strings.Repeat("!", len(warnings)))
}

func wantActive(t *testing.T, r *Repository, since time.Time, want string) {
	t.Helper()
	if got := activeSince(t, r, since); got != want {
		t.Fatalf("active: %q, want %q", got, want)
	}
}

func TestActiveOnABucketTakesOneRequest(t *testing.T) {
	writer, reader, _, store := distantPair(t)
	reads := func() int64 {
		store.reads.Store(0)
		activeSince(t, reader, time.Now())
		return store.reads.Load()
	}
	must(t, create(t.Context(), writer, "ix"))
	reads()
	first := only(t, writer)
	must(t, refresh(t.Context(), writer, first))
	alone := reads()
	for i := range 20 {
		must(t, create(t.Context(), writer, fmt.Sprint("other", i)))
	}
	if reads(); reads() != 1 {
		t.Errorf("%d requests with nothing new", store.reads.Load())
	}
	must(t, refresh(t.Context(), writer, first))
	if among := reads(); among != alone {
		t.Errorf("a refresh costs a reader %d requests among other indexes, and %d alone", among, alone)
	}
}

func TestSweepRemovesTheMarkThatADeadWriterLeft(t *testing.T) {
	writer, reader, store, _ := distantPair(t)
	ctx := t.Context()
	must(t, create(ctx, writer, "ix"))
	newest, err := store.List(ctx, newsFolder)
	must(t, err)
	must(t, putOnce(ctx, store, path.Dir(newest[0].Key)+"/0000000001-OLD", nil))
	must(t, reader.Sweep(ctx, time.Hour))
	if left, err := store.List(ctx, newsFolder); err != nil || !slices.Equal(left, newest) {
		t.Errorf("the marks are %v, %v; want %v", left, err, newest)
	}
}

func TestEveryCommitOnABucketIsSeen(t *testing.T) {
	writer, reader, store, _ := distantPair(t)
	ctx := t.Context()
	wantActive(t, reader, time.Now(), "")
	must(t, create(ctx, writer, "ix"))
	wantActive(t, reader, time.Now(), "ix@2")
	ix := only(t, writer)
	must(t, refresh(ctx, writer, ix))
	wantActive(t, reader, time.Now(), "ix@4")
	must(t, writer.Drop(ctx, ix.ID, "ann"))
	wantActive(t, reader, time.Now(), "")
	must(t, writer.Restore(ctx, ix.ID, "ann"))
	wantActive(t, reader, time.Now(), "ix@4")
	must(t, writer.Condemn(ctx, only(t, reader), "ann", "rows differ"))
	wantActive(t, reader, time.Now(), "!")
	if marks, err := store.List(ctx, newsFolder); err != nil || len(marks) != 1 {
		t.Errorf("marks: %v, %v", marks, err)
	}

	must(t, writer.Drop(ctx, ix.ID, "ann"))
	_, err := writer.Vacuum(ctx, ix.ID, "ann", 0)
	must(t, err)
	must(t, reader.Sweep(ctx, 0))
	if left, err := store.List(ctx, ""); err != nil || left != nil {
		t.Errorf("left: %v, %v", left, err)
	}
}

func TestAStaleAnswerStillHasOwnCommits(t *testing.T) {
	writer, reader, _, store := distantPair(t)
	longAgo := time.Now().Add(-time.Hour)
	wantActive(t, reader, longAgo, "")
	must(t, create(t.Context(), writer, "theirs"))
	store.reads.Store(0)
	if wantActive(t, reader, longAgo, ""); store.reads.Load() != 0 {
		t.Errorf("%d requests", store.reads.Load())
	}
	must(t, create(t.Context(), reader, "own"))
	wantActive(t, reader, longAgo, "own@2 theirs@2")
}

func TestACommitWithoutAMarkIsFoundLater(t *testing.T) {
	writer, reader, store, _ := distantPair(t)
	must(t, create(t.Context(), writer, "a"))
	ix := only(t, reader)
	store.mute.Store(true)
	must(t, refresh(t.Context(), writer, ix))
	must(t, create(t.Context(), writer, "b"))
	wantActive(t, writer, time.Now(), "a@4 b@2")
	wantActive(t, Open(store), time.Now(), "a@4 b@2")
	wantActive(t, reader, time.Now(), "a@2")
	must(t, reader.Sweep(t.Context(), time.Hour))
	wantActive(t, reader, time.Now(), "a@4 b@2")
}

func TestABucketThatIsDownLosesNoNews(t *testing.T) {
	r, _, store, _ := distantPair(t)
	wantActive(t, r, time.Now(), "")
	store.mute.Store(true)
	must(t, create(t.Context(), r, "ix"))
	store.down.Store(true)
	if active, warnings, _ := r.Active(t.Context()); active != nil || len(warnings) != 1 || warnings[0].Code != types.IOError {
		t.Errorf("got %v, %v", active, warnings)
	}
	store.down.Store(false)
	wantActive(t, r, time.Now(), "ix@2")
}

func TestAnUploadThatADeadWriterLeftIsRemoved(t *testing.T) {
	r, _, store, _ := distantPair(t)
	must(t, create(t.Context(), r, "ix"))
	ix := only(t, r)
	upload, err := store.Create(t.Context(), dataFolder(ix.ID, 2)+"/part")
	must(t, err)
	defer upload.Abort()
	must(t, refresh(t.Context(), r, ix))
	must(t, r.Erase(t.Context(), ix.ID))
	if err := upload.Commit(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("it is still there: %v", err)
	}
}
