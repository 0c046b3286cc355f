package lake

import (
	"context"
	"encoding/json"

	"github.com/dowser/dowser/lake/text"
)

// recallText returns an archived file as its kept note describes it. Without one it is unread, and has no say in the table's types.
func (r recollection) recallText(ctx context.Context, source textSource, listed version) (*textFile, error) {
	note, err := r.textOf(ctx, source.address, listed)
	if err != nil {
		return nil, err
	}
	f := &textFile{textSource: source, version: listed.refused()}
	if note.Options == source.options.Key() && note.Note.Sample != nil {
		f.textNote = note.Note
	} else {
		f.unread, f.Sample, f.Progress = true, &text.Sample{}, text.Finished
	}
	f.Version = versionName(listed)
	return f, nil
}

// textOf returns what was kept of a text file, which has no Sample if nothing was.
func (r recollection) textOf(ctx context.Context, address string, listed version) (note keptText, _ error) {
	origin, err := r.origin(ctx, address, listed)
	if err != nil {
		return note, err
	}
	kept, err := r.keptOf(address, listed.size, origin)
	if json.Unmarshal(kept, &note) != nil {
		note = keptText{}
	}
	return note, err
}

// keptText is the keptFooter.Footer of a text file.
type keptText struct {
	Options string   `json:"options"`
	Note    textNote `json:"note"`
}

// wholeNote returns the file's keptText, which takes a conversion if the cache has lost its note.
func (f *textFile) wholeNote(ctx context.Context) ([]byte, error) {
	whole := *f
	whole.textNote = textNote{}
	if json.Unmarshal(f.cache.Note(f.noteKey()), &whole.textNote) != nil || whole.Version != f.Version || whole.Reading != f.Reading {
		whole.textNote = f.textNote
		if err := whole.convertAnew(ctx); err != nil {
			return nil, err
		}
	}
	return json.Marshal(keptText{f.options.Key(), whole.textNote})
}

func (f *textFile) isNotedIn(kept []byte) bool {
	var note keptText
	return json.Unmarshal(kept, &note) == nil && note.Note.Reading == f.Reading
}
