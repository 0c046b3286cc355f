//go:build integration

package crash

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// logEntry has the fields of a log entry that the tests need.
type logEntry struct {
	State      string
	RolledBack bool `json:"rolled_back"`
	Lease      *struct{ From string }
	Manifest   struct{ Path string }
}

type manifest struct {
	Files []struct{ Path string }
}

func readContent[T any](path string) (T, error) {
	var envelope struct{ Content T }
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &envelope)
	}
	return envelope.Content, err
}

// filesUnder returns every file below a folder, hidden ones too. A server may be deleting them meanwhile.
func filesUnder(folder string) []string {
	var files []string
	must(0, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
	return files
}

// logs returns the paths of each index's log entries, oldest first, by the index's folder.
func logs(indexFolder string) map[string][]string {
	found := map[string][]string{}
	for _, path := range must(filepath.Glob(filepath.Join(indexFolder, "*", "log", "[0-9]*.json"))) {
		folder := filepath.Dir(filepath.Dir(path))
		found[folder] = append(found[folder], path)
	}
	return found
}

// underWay reports whether some log ends in a transient entry.
func underWay(indexFolder string) bool {
	for _, log := range logs(indexFolder) {
		if newest, err := readContent[logEntry](log[len(log)-1]); err == nil && newest.Lease != nil {
			return true
		}
	}
	return false
}

var expiry = regexp.MustCompile(`"expires":"[^"]*"`)

// expireLeases edits the newest entries, to spare a test the wait.
func expireLeases(indexFolder string) {
	for _, log := range logs(indexFolder) {
		path := log[len(log)-1]
		content := expiry.ReplaceAll(must(readContent[json.RawMessage](path)), []byte(`"expires":"2000-01-01T00:00:00Z"`))
		checksum := crc32.Checksum(append([]byte("1"), content...), crc32.MakeTable(crc32.Castagnoli))
		must(0, os.WriteFile(path, fmt.Appendf(nil, `{"format":1,"checksum":%d,"content":%s}`, checksum, content), 0o600))
	}
}

// checkNoOrphans returns an error unless the folder holds just the logs of
// active indexes, their manifests in force, and the files that those name.
func checkNoOrphans(indexFolder string) error { return checkOnlyNewest(indexFolder, "ACTIVE") }

// checkOnlyNewest is checkNoOrphans for the indexes in any of the given states.
func checkOnlyNewest(indexFolder string, states ...string) error {
	var wanted []string
	for folder, log := range logs(indexFolder) {
		newest, err := readContent[logEntry](log[len(log)-1])
		if err != nil {
			return err
		}
		if !slices.Contains(states, newest.State) {
			continue
		}
		path := filepath.Join(folder, newest.Manifest.Path)
		m, err := readContent[manifest](path)
		if err != nil {
			return err
		}
		wanted = append(append(wanted, log...), path)
		for _, file := range m.Files {
			wanted = append(wanted, filepath.Join(folder, file.Path))
		}
	}
	marks := map[string]bool{}
	for _, path := range filesUnder(filepath.Join(indexFolder, "news")) { // On S3, each index has one mark.
		if id := filepath.Base(filepath.Dir(path)); !marks[id] && filesUnder(filepath.Join(indexFolder, id)) != nil {
			marks[id], wanted = true, append(wanted, path)
		}
	}
	// On S3 a build also keeps its table's footers, which belong to no index.
	wanted = append(wanted, must(filepath.Glob(filepath.Join(indexFolder, "tiers", "*", "footers", "*.json.gz")))...)
	present := filesUnder(indexFolder)
	if orphans, missing := without(present, wanted), without(wanted, present); len(orphans)+len(missing) > 0 {
		return fmt.Errorf("orphan files: %q; missing files: %q", orphans, missing)
	}
	return nil
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(path string) bool { return slices.Contains(some, path) })
}
