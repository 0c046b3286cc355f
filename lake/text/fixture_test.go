package text

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"

	"github.com/dowser/dowser/types"
)

type given = map[string]string

// table is some files and what reading them must give.
type table struct {
	name     string
	file     string
	more     []string
	options  given
	columns  []types.Field
	progress Progress
	// want is the columns and then the rows, a line each. An error is its SQLSTATE, and then parts of its message and hint.
	want string
	// warns is parts of the guesses' messages. If it is empty, there must be no guess.
	warns string
}

func (c table) files(format string) []File {
	var files []File
	for i, content := range append([]string{c.file}, c.more...) {
		files = append(files, File{Name: fmt.Sprintf("%c.%s", 'a'+i, format), Data: strings.NewReader(content), Size: int64(len(content)), Progress: c.progress})
	}
	return files
}

// plan passes the samples through JSON, as a restart does.
func (c table) plan(t testing.TB, format string) ([]types.Field, []*Reading, error) {
	o, err := NewOptions(format, c.columns, c.options)
	if err != nil {
		return nil, nil, err
	}
	var samples []*Sample
	for _, f := range c.files(format) {
		sample, err := Sniff(t.Context(), f, o)
		if err != nil {
			return nil, nil, err
		}
		kept, restored := must(json.Marshal(sample)), &Sample{}
		if err := json.Unmarshal(kept, restored); err != nil {
			t.Fatal(err)
		}
		samples = append(samples, restored)
	}
	return Plan(samples, []string{"region"}, o)
}

func (c table) read(t testing.TB, format string) (string, error) {
	columns, readings, err := c.plan(t, format)
	if err != nil {
		return "", err
	}
	lines := []string{strings.TrimSuffix(strings.TrimPrefix(types.StructOf(columns...).String(), "struct("), ")")}
	lines[0] = strings.NewReplacer(" without time zone", "", " with time zone", "tz").Replace(lines[0])
	var guesses string
	for i, f := range c.files(format) {
		if readings[i] == nil {
			continue
		}
		own := readings[i].named()
		outcome, err := readings[i].read(t.Context(), f, func(row []types.Value) error {
			cells := make([]string, len(columns))
			for c, column := range columns {
				cells[c] = "∅"
				if at := slices.IndexFunc(own, func(m *meaning) bool { return strings.EqualFold(m.Name, column.Name) }); at >= 0 && !row[at].IsNull() {
					cells[c] = string(types.AppendText(nil, row[at], column.Type, nil))
				}
			}
			lines = append(lines, strings.Join(cells, "|"))
			return nil
		})
		if err != nil {
			return "", err
		}
		if outcome.Tail != (Tail{}) {
			lines = append(lines, fmt.Sprintf("%+v", outcome.Tail))
		}
		for _, g := range readings[i].Guesses(outcome) {
			guesses += g.Message + "\n"
		}
	}
	if (guesses == "") != (c.warns == "") || lacks(guesses, c.warns) {
		t.Errorf("the guesses are %q, want %q", guesses, c.warns)
	}
	return strings.Join(lines, "\n"), nil
}

func check(t *testing.T, format string, cases []table) {
	t.Helper()
	for _, c := range cases {
		t.Run(cmp.Or(c.name, fmt.Sprintf("%.40s", c.file)), func(t *testing.T) {
			got, err := c.read(t, format)
			if err == nil {
				if got != c.want {
					t.Errorf("got\n%.2000s\nwant\n%s", got, c.want)
				}
				return
			}
			e := types.AsError(err)
			got = fmt.Sprint(e.Code, " ", e.Message, " ", e.Hint)
			if code, _, _ := strings.Cut(c.want, "…"); code != string(e.Code) || lacks(got, c.want) {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

// lacks reports whether a message is without one of the parts, which have … between them.
func lacks(message, parts string) bool {
	return slices.ContainsFunc(strings.Split(parts, "…"), func(part string) bool { return !strings.Contains(message, part) })
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func encode(e encoding.Encoding, s string) string { return must(e.NewEncoder().String(s)) }

func zip(s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(s)))
	must(0, w.Close())
	return out.String()
}

func column(name string, kind types.Kind) types.Field {
	return types.Field{Name: name, Type: types.Of(kind)}
}
