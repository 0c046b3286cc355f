package iceberg

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// shortName matches the way in which a test names a catalog's file: by its number, and a letter for its UUID.
var shortName = regexp.MustCompile(`^(\d+)([a-f])`)

func longName(short string) string {
	name := shortName.ReplaceAllString(short, "0000$1-${2}0000000-0000-0000-0000-000000000000")
	if !strings.Contains(name, ".metadata.json") {
		name += ".metadata.json"
	}
	return name
}

// writeMetadata writes "NAME", "NAME<PARENT", or "NAME!" for a file that is cut short. Its only column is called NAME.
func writeMetadata(f *fixture, file string) {
	short, parent, _ := strings.Cut(strings.TrimSuffix(file, "!"), "<")
	f.evolve("1 " + short + " int")
	f.meta["last-updated-ms"] = len(f.schemas)
	f.meta["metadata-log"] = []object{{"metadata-file": recordedAt + "/metadata/" + longName(parent)}}
	raw := f.encode()
	if strings.Contains(short, ".gz") {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, err := w.Write(raw)
		check(f.t, err)
		check(f.t, w.Close())
		raw = zipped.Bytes()
	}
	if strings.HasSuffix(file, "!") {
		raw = raw[:len(raw)/2]
	}
	f.write("metadata/"+longName(short), raw)
}

func TestTheCurrentMetadataFile(t *testing.T) {
	const loose = "12345678-0000-0000-0000-000000000000"
	for _, c := range []struct{ why, files, hint, want string }{
		{"numbers are compared as numbers", "v9 v10", "", "v10"},
		{"a hint may lag", "v1 v2 v3", "1", "v3"},
		{"a hint may be half written", "v1 v2", "\n", "v2"},
		{"a hint may be saved by an editor", "v1 v2", "\ufeff2\r\n", "v2"},
		{"Java gzips", "v1 v2.gz", "2", "v2.gz"},
		{"Java once gzipped otherwise", "v1 v2.metadata.json.gz", "", "v2.metadata.json.gz"},
		{"a file that awaits its rename is not committed", "v1 " + loose, "1", "v1"},
		{"a hint may name a file without a number", "v1 " + loose + "<v1", loose, loose},
		{"a catalog numbers its files", "0a 1a<0a 2a.gz<1a", "", "2a.gz"},
		{"old files may be removed", "7a 9a", "", "9a"},
		{"a file is being written", "0a 1a!", "", "0a"},
		{"a gzipped file is being written", "0a 1a.gz!", "", "0a"},
		{"a rival is being written", "0a 1a! 1b", "", "1b"},
		{"two writers raced", "0a 1a<0a 1b<0a", "", ""},
		{"the winner wrote first", "0a 1b<0a 1a<0a", "", ""},
		{"the next commit shows who won", "0a 1a<0a 1b<0a 2a<1a", "", "2a"},
		{"a hint shows who won", "0a 1a<0a 1b<0a", longName("1a"), "1a"},
		{"the table was dropped and made again", "0a 1a<0a 2a<1a 0b", "", ""},
		{"the new table has outgrown the dropped one", "0a 1a<0a 0b 1b<0b 2b<1b", "", "2b"},
		{"the dropped table had lost its early files", "8a 9a<8a 0b 1b<0b", "", ""},
		{"a catalog took the table over", "v1 v2 0a<v2", "2", "0a"},
		{"and it was still written without", "v1 v2 0a<v2 v3<v2", "3", ""},
		{"no file has a number", loose, "", ""},
	} {
		t.Run(c.why, func(t *testing.T) {
			f := newFixture(t)
			for file := range strings.FieldsSeq(c.files) {
				writeMetadata(f, file)
			}
			if c.hint != "" {
				f.write(hintPath, []byte(c.hint))
			}
			if c.want == "" {
				f.wantError(format.At{}, types.ObjectNotInPrerequisiteState, "cannot tell which Iceberg metadata file is current")
			} else if got := f.present().Columns[0].Name; got != c.want {
				t.Errorf("chose %s, want %s", got, c.want)
			}
		})
	}
}

func TestAnOlderFileDoesNotStandInForALostOne(t *testing.T) {
	f := newFixture(t)
	f.wantError(format.At{}, types.UndefinedFile, "there is no Iceberg metadata file")
	writeMetadata(f, "v1")
	f.write(hintPath, []byte("2"))
	f.wantError(format.At{}, types.UndefinedFile, "metadata file 2, which metadata/version-hint.text names, is missing")
	writeMetadata(f, "v2!")
	old := time.Now().Add(-2 * writingTime)
	check(t, os.Chtimes(filepath.Join(f.dir, "metadata/v2.metadata.json"), old, old))
	f.wantError(format.At{}, types.DataCorrupted, `v2.metadata.json" is damaged: it is cut short`)
}

func TestAMetadataFileFixesTheTable(t *testing.T) {
	f := newFixture(t, "1 k int")
	f.commit(data(f, 1, key{1}))
	for _, path := range []string{"metadata/v1.metadata.json", "file://" + f.dir + "/metadata/v1.metadata.json"} {
		f.reader = New(f.folder, Options{MetadataFile: path})
		version := f.present()
		f.commit()
		if f.present() != version || version.Name != "1" || version.Files[0].Path != "data/1.parquet" {
			t.Errorf("%s gives %+v", path, f.present())
		}
	}
}

func TestRecordedPaths(t *testing.T) {
	for _, c := range []struct{ location, metadataPath, recorded, want string }{
		{"s3://b/t", "", "s3://b/t/data/a%20b", "data/a%20b"},
		{"s3a://b/t/", "", "s3n://b/t//data/a", "data/a"},
		{"file:/old/t", "", "file:///old/t/data/a", "data/a"},
		{"hdfs://host:1/t", "hdfs://host:1/t/metadata/", "hdfs://host:1/t/data/a", "data/a"},
		{"/old/t", "", "/old/t2/data/a", "/old/t2/data/a"},
		{"/old/t", "", "file://localhost/lake/t/data/a", "data/a"},
		{"/old/t", "", "file://host/old/t/a", "file://host/old/t/a"},
		{"s3://b/t", "s3://b/elsewhere", "s3a://b/t/data/a", "s3://b/t/data/a"},
	} {
		meta := &metadata{Location: c.location, inFolder: true}
		if c.metadataPath != "" {
			meta.Properties = map[string]string{metadataPathProperty: c.metadataPath}
		}
		if got := (roots{meta.origin(), "/lake/t/"}).resolve(c.recorded); got != c.want {
			t.Errorf("%s: got %s", fmt.Sprint(c), got)
		}
	}
}
