package lake

import (
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// hiveNull is the folder value that stands for NULL.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

var hiveEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// inferredTypes are tried in turn on a key's values. Each has one spelling
// for a value, so that no two folders merge and 007 keeps its zeros.
var inferredTypes = []struct {
	kind     types.Kind
	spelling *regexp.Regexp
}{
	{types.Int8, regexp.MustCompile(`^(0|-?[1-9]\d*)$`)},
	{types.Date, regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)},
	{types.Timestamp, regexp.MustCompile(`^\d{4}-\d\d-\d\d ([01]\d|2[0-3]):\d\d:[0-5]\d$`)},
}

// partition is a column whose values come from folder names.
type partition struct {
	// column is its place among the table's columns.
	column int
	// values has an entry for each file.
	values []types.Value
}

// folderKey is the key of some key=value folders.
type folderKey struct {
	name string
	// texts holds the value for each file below such a folder, by the file's number.
	texts map[int]string
}

// findPartitions adds the keys of key=value folders to the columns. A file's
// own column comes before its folder's name, so a key that every file below it
// holds is no partition. A file with neither has NULL.
func findPartitions(pieces []piece, columns *columnSet) ([]partition, *fault) {
	keys, fault := folderKeys(pieces)
	if fault != nil {
		return nil, fault
	}
	var partitions []partition
	for _, key := range keys {
		id := footer.Fold(key.name)
		if key.isHeldByFiles(columns) {
			continue
		}
		at, held := columns.byID[id]
		if !held && len(columns.declared) > 0 {
			continue
		} else if !held {
			at = columns.add(key.name, types.Of(types.Unknown))
		}
		column := &columns.list[at]
		column.Partition = true
		if column.Type.Kind == types.Unknown {
			column.Type = key.infer()
		}
		values, fault := key.values(pieces, columns, column.Type)
		if fault != nil {
			return nil, fault
		}
		partitions = append(partitions, partition{column: at, values: values})
	}
	return partitions, columns.unfounded(pieces[0].path)
}

// unfounded blames a path for a declared column that neither a file nor a folder gives values.
func (set *columnSet) unfounded(path string) *fault {
	for i, column := range set.declared {
		if !set.list[i].Partition && set.holder(set.list[i].ID) == nil {
			return &fault{path, undeclarable(column)}
		}
	}
	return nil
}

func folderKeys(pieces []piece) ([]folderKey, *fault) {
	var keys []folderKey
	for i, p := range pieces {
		for segment := range strings.SplitSeq(path.Dir(p.inTable), "/") {
			name, text, ok := strings.Cut(segment, "=")
			if !ok || name == "" {
				continue
			}
			name, text = unescapeHive(name), unescapeHive(text)
			if !utf8.ValidString(name) || !utf8.ValidString(text) || strings.Contains(name+text, "\x00") {
				return nil, &fault{p.path, types.Errorf(types.CharacterNotInRepertoire,
					"folder %q of file %q does not spell valid UTF-8 text", segment, p.path)}
			}
			k := slices.IndexFunc(keys, func(key folderKey) bool { return footer.Fold(key.name) == footer.Fold(name) })
			if k < 0 {
				k, keys = len(keys), append(keys, folderKey{name: name, texts: map[int]string{}})
			}
			if earlier, twice := keys[k].texts[i]; twice && earlier != text {
				return nil, &fault{p.path, types.Errorf(types.DuplicateColumn,
					"the folders of file %q give partition key %q two values", p.path, name)}
			}
			keys[k].texts[i] = text
		}
	}
	return keys, nil
}

// unescapeHive decodes %XX. As in Hive, any other percent sign stands for itself.
func unescapeHive(text string) string {
	return hiveEscape.ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := hex.DecodeString(escape[1:]) // The pattern admits only hex digits.
		return string(decoded)
	})
}

func (k folderKey) isHeldByFiles(columns *columnSet) bool {
	for i := range k.texts {
		if _, held := columns.shapeOf[i].position[footer.Fold(k.name)]; !held {
			return false
		}
	}
	return true
}

func (k folderKey) infer() types.Type {
	distinct := map[string]bool{}
	for _, text := range k.texts {
		distinct[text] = true
	}
	delete(distinct, hiveNull)
	for _, candidate := range inferredTypes {
		fits := len(distinct) > 0
		for text := range distinct {
			if fits = candidate.spelling.MatchString(text); fits {
				_, err := types.Parse(text, types.Of(candidate.kind), time.UTC)
				fits = err == nil
			}
			if !fits {
				break
			}
		}
		if fits {
			return types.Of(candidate.kind)
		}
	}
	return types.Of(types.Text)
}

// values returns each file's value. A file that holds the column too must
// show by its statistics that it agrees with its folder.
func (k folderKey) values(pieces []piece, columns *columnSet, t types.Type) ([]types.Value, *fault) {
	values := make([]types.Value, len(pieces))
	for i, p := range pieces {
		if text, ok := k.texts[i]; ok && text != hiveNull {
			var err error
			if values[i], err = types.Parse(text, t, time.UTC); err != nil {
				return nil, &fault{p.path, types.Errorf(types.DatatypeMismatch,
					"partition key %q of file %q does not fit the column of that name: %w", k.name, p.path, err)}
			}
		}
		position, held := columns.shapeOf[i].position[footer.Fold(k.name)]
		if held && !holdsOnly(widenStats(p.footer.Stats[position], t), values[i]) && p.footer.Rows > 0 {
			return nil, &fault{p.path, types.Errorf(types.DatatypeMismatch,
				"column %q is a partition key of other files, but file %q holds values of its own for it", k.name, p.path)}
		}
	}
	return values, nil
}

func holdsOnly(stats ColumnStats, v types.Value) bool {
	if v.IsNull() {
		return stats.OnlyNulls
	}
	return stats.NoNulls && types.Compare(stats.Min, v) == 0 && types.Compare(stats.Max, v) == 0
}
