package iceberg

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	metadataFolder = "metadata"
	hintPath       = metadataFolder + "/version-hint.text"
	// writingTime is how long a metadata file that is cut short passes for one that is still being written.
	writingTime = time.Minute
	// listings is how often the folder is listed while it changes under the reader.
	listings = 3
)

var (
	metadataSuffix = regexp.MustCompile(`(\.gz)?\.metadata\.json(\.gz)?$`)
	// A file with a renamedStem is committed by taking that name. One with a
	// catalogStem is written first, and is committed only if a catalog then points to it.
	renamedStem = regexp.MustCompile(`^v(\d{1,18})$`)
	catalogStem = regexp.MustCompile(`^(\d{1,18})-[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
)

// fileSource reads the one metadata file that it was given.
type fileSource struct {
	folder format.Folder
	path   string
	digest [sha256.Size]byte
	meta   *metadata
}

func (s *fileSource) current(ctx context.Context) (*metadata, error) {
	name := roots{folder: canonicalFolder(s.folder.Location())}.resolve(s.path)
	raw, err := s.folder.ReadFile(ctx, name)
	if err != nil {
		return nil, unreadable("metadata file", s.path, err)
	}
	if digest := sha256.Sum256(raw); digest != s.digest {
		meta, err := parseMetadata(s.path, raw)
		if err != nil {
			return nil, err
		}
		meta.inFolder = path.Dir(name) == metadataFolder
		s.digest, s.meta = digest, meta
	}
	return s.meta, nil
}

// naming is the way in which a metadata file was named, from the least telling to the most.
type naming int

const (
	unnumbered naming = iota
	byRename
	byCatalog
)

// candidate is a metadata file in a table's folder.
type candidate struct {
	format.Entry
	stem   string
	naming naming
	number int64
}

func (c candidate) compare(o candidate) int {
	return cmp.Or(cmp.Compare(c.naming, o.naming), cmp.Compare(c.number, o.number))
}

// candidates returns a listing's metadata files, with the likeliest to be current last.
func candidates(listing []format.Entry) []candidate {
	var files []candidate
	for _, entry := range listing {
		name := path.Base(entry.Path)
		suffix := metadataSuffix.FindString(name)
		if suffix == "" || name[0] == '.' {
			continue
		}
		c := candidate{Entry: entry, stem: strings.TrimSuffix(name, suffix)}
		var digits []string
		if digits = renamedStem.FindStringSubmatch(c.stem); digits != nil {
			c.naming = byRename
		} else if digits = catalogStem.FindStringSubmatch(c.stem); digits != nil {
			c.naming = byCatalog
		}
		if digits != nil {
			c.number, _ = strconv.ParseInt(digits[1], 10, 64)
		}
		files = append(files, c)
	}
	slices.SortStableFunc(files, candidate.compare)
	return files
}

// folderSource works out the current metadata file from the names in the metadata folder.
type folderSource struct {
	folder format.Folder
	// listed is what meta was chosen from.
	listed []format.Entry
	meta   *metadata
	// chosen is the path of the file that settle read last.
	chosen string
	// updated has the last-updated-ms of the files that were read, by path and stamp.
	updated map[[2]string]int64
}

func (s *folderSource) current(ctx context.Context) (meta *metadata, err error) {
	for range listings {
		var listing []format.Entry
		if listing, err = s.folder.List(ctx, metadataFolder); err != nil {
			return nil, unreadable("folder", metadataFolder, err)
		}
		listing = slices.DeleteFunc(slices.Clone(listing), func(e format.Entry) bool {
			return e.Path != hintPath && !strings.Contains(e.Path, ".metadata.json")
		})
		if s.meta != nil && slices.EqualFunc(listing, s.listed, sameFile) {
			return s.meta, nil
		}
		if meta, err = s.settle(ctx, listing); err == nil {
			s.listed, s.meta = listing, meta
		}
		if types.CodeOf(err) != types.UndefinedFile {
			break
		}
	}
	return meta, err
}

// CurrentFile returns the path of the current metadata file of the table in a folder.
func CurrentFile(ctx context.Context, folder format.Folder) (string, error) {
	s := &folderSource{folder: folder}
	_, err := s.current(ctx)
	return s.chosen, err
}

func sameFile(a, b format.Entry) bool {
	return a.Path == b.Path && a.Size == b.Size && a.Stamp == b.Stamp
}

// settle reads the current one of the listed metadata files.
func (s *folderSource) settle(ctx context.Context, listing []format.Entry) (*metadata, error) {
	hint, err := s.hint(ctx, listing)
	if err != nil {
		return nil, err
	}
	files := candidates(listing)
	if n, err := strconv.ParseInt(hint, 10, 64); err == nil {
		if !slices.ContainsFunc(files, func(c candidate) bool { return c.naming != unnumbered && c.number >= n }) {
			return nil, types.Errorf(types.UndefinedFile, "Iceberg metadata file %d, which %s names, is missing", n, hintPath)
		}
	}
	for len(files) > 0 {
		// A hint may lag, so it only chooses what the numbers cannot.
		top := len(files) - 1
		hinted := slices.IndexFunc(files, func(c candidate) bool {
			return c.stem == hint && (c.naming == unnumbered || c.compare(files[top]) == 0)
		})
		if hinted >= 0 {
			top = hinted
		} else if files[top].naming == unnumbered {
			return nil, ambiguous("no metadata file has a version number, and no hint names one")
		}
		meta, err := s.read(ctx, files[top])
		if err != nil {
			return nil, err
		}
		if meta != nil {
			s.chosen = files[top].Path
			return meta, s.checkRivals(ctx, files, top, meta, hinted >= 0)
		}
		files = slices.Delete(files, top, top+1)
	}
	return nil, types.Errorf(types.UndefinedFile, "there is no Iceberg metadata file in %q", s.folder.Location()+"/"+metadataFolder)
}

// hint returns the version number or the stem of a name that the hint file holds, if there is one.
func (s *folderSource) hint(ctx context.Context, listing []format.Entry) (string, error) {
	if !slices.ContainsFunc(listing, func(e format.Entry) bool { return e.Path == hintPath }) {
		return "", nil
	}
	raw, err := s.folder.ReadFile(ctx, hintPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // A writer removes it before writing it again.
		return "", unreadable("file", hintPath, err)
	}
	return metadataSuffix.ReplaceAllString(strings.Trim(string(raw), "\ufeff \t\r\n"), ""), nil
}

// read returns nil for a file that is still being written, and so cannot have been committed.
func (s *folderSource) read(ctx context.Context, file candidate) (*metadata, error) {
	raw, err := s.folder.ReadFile(ctx, file.Path)
	if err != nil {
		return nil, unreadable("metadata file", file.Path, err)
	}
	meta, err := parseMetadata(file.Path, raw)
	if errors.Is(err, errCutShort) && time.Since(file.Modified) < writingTime {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	meta.inFolder = true
	return meta, nil
}

// checkRivals refuses the chosen file if another might be the current one: one with the same number, as
// after a race to commit, or one that is not its ancestor and is no older, as after a table is dropped and made again.
func (s *folderSource) checkRivals(ctx context.Context, files []candidate, chosen int, meta *metadata, hinted bool) error {
	updated := map[[2]string]int64{}
	for i, file := range files {
		tied := file.compare(files[chosen]) == 0
		if i == chosen || file.naming == unnumbered || tied && hinted || succeeded(files, i) || meta.descendsFrom(path.Base(file.Path)) {
			continue
		}
		id := [2]string{file.Path, file.Stamp}
		when, known := s.updated[id]
		if !known {
			rival, err := s.read(ctx, file)
			if errors.Is(err, errCutShort) && !tied || rival == nil && err == nil {
				continue
			} else if err != nil {
				return err
			}
			when = rival.Updated
		}
		updated[id] = when
		if tied || when >= meta.Updated {
			return ambiguous("it could be %q or %q", path.Base(file.Path), path.Base(files[chosen].Path))
		}
	}
	s.updated = updated
	return nil
}

// succeeded reports whether a file is alone with its number and another has the next, as in an undisturbed history.
func succeeded(files []candidate, i int) bool {
	next := files[i]
	next.number++
	return i+1 < len(files) && files[i+1].compare(next) == 0 && (i == 0 || files[i-1].compare(files[i]) != 0)
}

func ambiguous(why string, args ...any) error {
	return types.Errorf(types.ObjectNotInPrerequisiteState, "cannot tell which Iceberg metadata file is current: "+why, args...).
		WithHint("Use CREATE FOREIGN TABLE with the option catalog, or with the metadata file as its location.")
}
