package delta

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/types"
)

var must, equal, read, refused = formattest.Must, formattest.Equal, formattest.Read, formattest.Refused

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return data
}

func spellValue(v types.Value, t types.Type) string {
	if v.IsNull() {
		return "-"
	}
	return string(types.AppendText(nil, v, t, nil))
}

// spellVersion prints all of a version but its time.
func spellVersion(v *format.Version) string {
	text := fmt.Sprintln(v.Name, v.Columns)
	for _, f := range v.Files {
		text += fmt.Sprintln(f.Path, f.Size, f.Stamp, f.Rows, f.Constants, f.Bounds, deletedRows(f))
	}
	return text
}

func deletedRows(f *format.File) string {
	if f.Deleted == nil {
		return ""
	}
	return fmt.Sprint(f.Deleted.ToArray())
}

// table is a log that a test writes. It has no data files, which the reader never opens.
type table struct {
	*testing.T
	format.Reader
	dir string
}

// newTable returns a table whose version 0 has the given actions.
func newTable(t *testing.T, actions ...string) table {
	dir := t.TempDir()
	made := table{t, New(formattest.Folder(dir)), dir}
	made.commit(0, actions...)
	return made
}

func commitName(version int) string { return fmt.Sprintf("%s/%020d.json", logFolder, version) }

func (t table) write(name, content string) {
	t.Helper()
	name = filepath.Join(t.dir, name)
	must(t.T, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t.T, os.WriteFile(name, []byte(content), 0o644))
}

func (t table) commit(version int, actions ...string) {
	t.Helper()
	t.write(commitName(version), strings.Join(actions, "\n")+"\n")
}

func (t table) remove(name string) {
	t.Helper()
	must(t.T, os.RemoveAll(filepath.Join(t.dir, name)))
}

func (t table) present() *format.Version {
	t.Helper()
	return read(t.T, t, format.At{})
}

// has checks a version's name and its files, each with its deleted rows.
func (t table) has(at format.At, want string) {
	t.Helper()
	version := read(t.T, t, at)
	got := version.Name + ":"
	for _, f := range version.Files {
		got += " " + f.Path + deletedRows(f)
	}
	equal(t.T, got, want)
}

func (t table) refuses(code types.Code, message string) {
	t.Helper()
	refused(t.T, t, format.At{}, code, message)
}

const plainProtocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`

var plainMetadata = metadataAction(field("k", `"long"`, ""), "", "")

func featureProtocol(features string) string {
	return `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[` + features + `],"writerFeatures":["inCommitTimestamp"]}}`
}

func field(name, dataType, metadata string) string {
	return fmt.Sprintf(`{"name":%q,"type":%s,"nullable":true,"metadata":{%s}}`, name, dataType, metadata)
}

func structOf(fields ...string) string {
	return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
}

func metadataAction(fields, partitions, settings string) string {
	return fmt.Sprintf(`{"metaData":{"id":"one","format":{"provider":"parquet"},"schemaString":%s,"partitionColumns":[%s],"configuration":{%s}}}`,
		quote(structOf(fields)), partitions, settings)
}

// add returns an add action, with any more members.
func add(name string, more ...string) string {
	return fmt.Sprintf(`{"add":{%s}}`, strings.Join(append([]string{fmt.Sprintf(`"path":%q,"size":100,"modificationTime":1`, name)}, more...), ","))
}

func remove(name string, more ...string) string {
	return fmt.Sprintf(`{"remove":{%s}}`, strings.Join(append([]string{fmt.Sprintf(`"path":%q`, name)}, more...), ","))
}
