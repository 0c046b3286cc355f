package lake

import (
	"strings"
	"testing"
)

func TestBypass(t *testing.T) {
	f := newFixture(t, files{
		"d/p=1/a.parquet": orders, "d/_delta_log/00000000000000000000.json": nil,
		"i/data/x/a.parquet": orders, "i/metadata/v1.metadata.json": nil,
		"h/a.parquet": orders, "h/.hoodie/hoodie.properties": nil,
		"plain/data/a.parquet": orders, "plain/metadata/notes.txt": nil,
	})
	for location, outer := range map[string]string{"d/p=1": "d", "i/data/x": "i", "h/a.parquet": "h", "plain/data": ""} {
		s, err := f.Check(t.Context(), declaration("t", location))
		f.must(err)
		warning := f.Bypass(t.Context(), s)
		if (warning == nil) != (outer == "") || warning != nil && !strings.Contains(warning.Message, `table at "`+outer+`"`) {
			t.Errorf("%s: got %v", location, warning)
		}
	}
}
