package lake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/dowser/dowser/lake/cache"
	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/lake/text"
	"github.com/dowser/dowser/types"
)

// textSource is a CSV or JSON file, with what is needed to read it.
type textSource struct {
	// name is for messages.
	address, name string
	volume        volume
	cache         *cache.Cache
	options       *text.Options
}

// textFile is what is known of one version of a source. It never changes.
type textFile struct {
	textSource
	version version
	textNote
	// reading and footer are nil until the file is converted, and if it has no columns.
	reading *text.Reading
	footer  *footer.Footer
	// unread is set on an archived file of which no footer can be had.
	unread bool
}

// textNote outlasts the process and the file's copy, so that a table whose indexes answer
// its queries need not be converted again.
type textNote struct {
	Version  string
	Progress text.Progress
	Sample   *text.Sample
	// Reading is the key of the reading that gave the Outcome, and is empty if there is none yet.
	Reading string
	Outcome text.Outcome
}

// textFault is a fault in a file's contents, which would come again.
type textFault struct{ err *types.Error }

func (f textFault) Error() string { return f.err.Message }
func (f textFault) Unwrap() error { return f.err }

// errRewritten passes for a missing file, so that the table is listed and read again.
var errRewritten = types.Errorf(types.SerializationFailure, "it was written while it was being read, and its earlier form %w", fs.ErrNotExist)

func (s textSource) noteKey() string {
	return "text " + s.options.Key() + " " + s.name + "\x00" + s.address
}

func (f *textFile) copyKey() string {
	return fmt.Sprint("text ", f.Reading, " ", f.Version, " ", f.Progress, " ", f.address)
}

func versionName(v version) string { return v.String() + v.etag }

// progressOf returns how far a file's writer is taken to have got. An object in a store appears whole.
func progressOf(v version, now time.Time) text.Progress {
	if v.etag == "" && now.Before(v.settles()) {
		return text.Paused
	}
	return text.Finished
}

// inDoubt reports whether the file might be read otherwise once it is finished.
func (f *textFile) inDoubt() bool {
	return f.Progress != text.Finished && (f.Reading == "" || f.Outcome.Tail != text.Tail{})
}

// sampleText returns a file with its sample: the known one, that of its note, or a new one.
func sampleText(ctx context.Context, source textSource, listed version, known *textFile, now time.Time) (*textFile, error) {
	f := &textFile{textSource: source, version: listed}
	if known != nil && known.version == listed && !known.unread && (!known.inDoubt() || known.Progress == progressOf(listed, now)) {
		return known, nil
	}
	if known == nil && json.Unmarshal(source.cache.Note(source.noteKey()), &f.textNote) == nil && f.Version == versionName(listed) {
		return f, nil
	}
	// Within a tick of the clock, another write might leave the version as it is.
	if age := time.Since(time.Unix(0, listed.changed)); age.Abs() < clockTick {
		time.Sleep(clockTick - age)
	}
	err := f.withData(ctx, func(data io.ReaderAt, opened version) (err error) {
		f.version, f.textNote = opened, textNote{Version: versionName(opened), Progress: progressOf(opened, now)}
		if f.Progress == text.Paused && opened != listed {
			f.Progress = text.Growing
		}
		f.Sample, err = text.Sniff(ctx, f.over(data), f.options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *textFile) over(data io.ReaderAt) text.File {
	return text.File{Name: f.name, Data: data, Size: f.version.size, Progress: f.Progress}
}

// withData opens the file as it is now. If use fails for what the file holds, the error is a textFault.
func (f *textFile) withData(ctx context.Context, use func(data io.ReaderAt, opened version) error) error {
	file, err := f.volume.open(ctx, f.address, f.version)
	if err != nil {
		return err
	}
	defer file.Close()
	data := &failingReader{ReaderAt: file}
	err = use(data, file.version())
	fault, known := errors.AsType[*types.Error](err)
	switch {
	case errors.Is(err, text.ErrShrunk):
		return errRewritten
	case known && data.err == nil && !cache.IsOwn(err) && !errors.Is(err, errRewritten):
		return textFault{fault}
	}
	return err
}

// convert returns the file under a reading, converting it unless its outcome is known.
func (f *textFile) convert(ctx context.Context, reading *text.Reading) (_ *textFile, err error) {
	next := &textFile{textSource: f.textSource, version: f.version, textNote: f.textNote, reading: reading}
	if next.unread = f.unread; reading == nil || f.unread {
		next.Reading, next.Outcome = "", text.Outcome{}
		return next, nil
	}
	if next.Reading = reading.Key(); next.Reading == f.Reading && f.footer != nil {
		return f, nil
	}
	if next.Reading != f.Reading {
		if err := next.convertAnew(ctx); errors.Is(err, ErrArchived) {
			next.Reading, next.Outcome, next.unread = "", text.Outcome{}, true
			return next, nil
		} else if err != nil {
			return nil, err
		}
	}
	next.footer, err = next.Outcome.Footer()
	next.Outcome.End = nil
	return next, err
}

// convertAnew fills in the outcome of a file that nobody else has yet.
func (f *textFile) convertAnew(ctx context.Context) error {
	converted := false
	fill := func(w io.Writer) (err error) {
		f.Outcome, err = f.write(ctx, w)
		converted = err == nil
		return err
	}
	copied, err := f.cache.Get(ctx, f.copyKey(), fill)
	if err == nil {
		copied.Release()
	}
	// With no room for a copy, the table still has its columns and its indexes.
	if !converted && (err == nil || cache.IsOwn(err)) {
		err = fill(io.Discard)
	}
	if !converted {
		return err
	}
	if note, err := json.Marshal(f.textNote); err == nil && !f.inDoubt() {
		_ = f.cache.SetNote(f.noteKey(), note) // Without it the file is converted again after a restart.
	}
	return nil
}

// write converts the bytes that the file had at its version. It may have grown since.
func (f *textFile) write(ctx context.Context, w io.Writer) (outcome text.Outcome, err error) {
	err = f.withData(ctx, func(data io.ReaderAt, _ version) (err error) {
		outcome, err = text.Convert(ctx, f.over(data), f.reading, w)
		return err
	})
	if IsURL(f.address) || ctx.Err() != nil {
		return outcome, err
	}
	// Had the file been written over meanwhile, its old and new bytes might have been mixed.
	changed := f.withData(ctx, func(data io.ReaderAt, now version) error {
		if now == f.version {
			return nil
		}
		if f.footer == nil && !f.version.grewInto(now) {
			return errRewritten
		}
		sample, _ := text.Sniff(ctx, f.over(data), f.options)
		if checksum, _ := text.Checksum(ctx, f.over(data)); err == nil && checksum != outcome.Checksum || !sameJSON(sample, f.Sample) {
			return errRewritten
		}
		return nil
	})
	if changed != nil {
		return outcome, changed
	}
	return outcome, err
}

func sameJSON(a, b *text.Sample) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// copy returns the file's copy, which it makes again if it was evicted.
func (f *textFile) copy(ctx context.Context) (*cache.File, error) {
	return f.cache.Get(ctx, f.copyKey(), func(w io.Writer) error {
		outcome, err := f.write(ctx, w)
		if _, differs := errors.AsType[textFault](err); differs || err == nil && outcome.Checksum != f.Outcome.Checksum {
			return errRewritten
		}
		return err
	})
}
