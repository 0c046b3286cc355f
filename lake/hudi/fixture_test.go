package hudi

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/types"
)

var must, equal, read, refused = formattest.Must, formattest.Equal, formattest.Read, formattest.Refused

// fixture is a table that a test writes. Its data files are empty, since the reader never opens them.
type fixture struct {
	*testing.T
	format.Reader
	dir, timeline string
	schema        string
}

func newFixture(t *testing.T, version int, properties ...string) *fixture {
	dir := t.TempDir()
	f := &fixture{t, New(formattest.Folder(dir), Options{}), dir, metaFolder, recordOf(`{"name":"k","type":"long"}`)}
	if version == 8 {
		f.timeline += "/timeline"
	}
	f.write(propertiesFiles[0], fmt.Sprintf("#saved\nhoodie.table.version=%d\nhoodie.table.timeline.timezone=UTC\n%s\n", version, strings.Join(properties, "\n")))
	return f
}

func recordOf(fields string) string { return `{"type":"record","name":"r","fields":[` + fields + `]}` }

// tick returns the instant of a second of the year 2025.
func tick(second int) string { return fmt.Sprintf("202501010000%02d000", second) }

func asOf(second int) format.At { return format.At{Version: tick(second)} }

// base and logFile return the path of a file of a group such as "p/a".
func base(group string, second int) string { return group + "_0-1-2_" + tick(second) + ".parquet" }

func logFile(group string, second int) string {
	partition, id := path.Split(group)
	return partition + "." + id + "_" + tick(second) + ".log.1_0-1-2"
}

func (f *fixture) write(name, content string) {
	f.Helper()
	name = filepath.Join(f.dir, name)
	must(f.T, os.MkdirAll(filepath.Dir(name), 0o755))
	must(f.T, os.WriteFile(name, []byte(content), 0o644))
}

func (f *fixture) remove(names ...string) {
	f.Helper()
	for _, name := range names {
		must(f.T, os.Remove(filepath.Join(f.dir, name)))
	}
}

// mark writes a file of the timeline, and returns its path.
func (f *fixture) mark(name, content string) string {
	f.Helper()
	f.write(path.Join(f.timeline, name), content)
	return path.Join(f.timeline, name)
}

// commit writes files and then the timeline file that names them. A name that starts with a minus is a file group to replace.
func (f *fixture) commit(name string, files ...string) string {
	f.Helper()
	m := commitMetadata{Written: map[string][]writeStat{}, Replaced: map[string][]string{}, Extra: map[string]string{"schema": f.schema}}
	for _, file := range files {
		if group, ok := strings.CutPrefix(file, "-"); ok {
			partition, id := path.Split(group)
			partition = strings.TrimSuffix(partition, "/")
			m.Replaced[partition] = append(m.Replaced[partition], id)
			continue
		}
		stat := writeStat{Path: file, Previous: "null"}
		if parsed, ok := parseDataFile(file); ok {
			earlier, _ := filepath.Glob(filepath.Join(f.dir, parsed.group.partition, parsed.group.id+"_*"))
			for _, e := range earlier {
				before, _ := parseDataFile(e)
				stat.Previous = before.instant
			}
		}
		m.Written[path.Dir(file)] = append(m.Written[path.Dir(file)], stat)
		f.write(file, "")
	}
	text, err := json.Marshal(m)
	must(f.T, err)
	return f.mark(name, string(text))
}

func (f *fixture) has(at format.At, files ...string) {
	f.Helper()
	var got []string
	for _, file := range read(f.T, f, at).Files {
		got = append(got, file.Path)
	}
	equal(f.T, strings.Join(got, "\n"), strings.Join(files, "\n"))
}

func (f *fixture) refuses(at format.At, code types.Code, message string) {
	f.Helper()
	refused(f.T, f, at, code, message)
}
