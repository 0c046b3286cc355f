// Package layers holds the project to the folder table of docs/architecture.md.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	root   = "../.."
	module = "github.com/dowser/dowser/"
)

// rows returns each top-level folder's row in the table, from the top.
func rows(t *testing.T) map[string]int {
	page, err := os.ReadFile(filepath.Join(root, "docs/architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Folders")
	section, _, _ = strings.Cut(section, "\n## ")
	found := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| (`[^|]+)").FindAllStringSubmatch(section, -1) {
		for folder := range strings.SplitSeq(cell[1], ",") {
			found[strings.Trim(folder, "` ")] = row
		}
	}
	return found
}

func top(path string) string {
	folder, _, _ := strings.Cut(path, "/")
	return folder
}

func TestFoldersImportOnlyThoseBelow(t *testing.T) {
	row, seen := rows(t), map[string]bool{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, path), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		folder := top(path)
		seen[folder] = true
		if _, listed := row[folder]; !listed {
			t.Errorf("%s is in a folder that the table lacks", path)
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if ours, ok := strings.CutPrefix(imported, module); ok && top(ours) != folder && row[top(ours)] <= row[folder] {
				t.Errorf("%s imports %s, which is not below it", path, ours)
			}
			if strings.HasPrefix(imported, "github.com/duckdb/") && !strings.HasPrefix(path, "exec/duckdb/") {
				t.Errorf("%s imports DuckDB, which only exec/duckdb may", path)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for folder := range row {
		if !seen[folder] {
			t.Errorf("the table lists %s, which has no code", folder)
		}
	}
}
