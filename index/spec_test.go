package index

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestTheFormatPageNamesEveryStoredField(t *testing.T) {
	page, err := os.ReadFile("../docs/format.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(stored reflect.Type) {
		for stored.Kind() == reflect.Pointer || stored.Kind() == reflect.Slice {
			stored = stored.Elem()
		}
		if stored.Kind() != reflect.Struct || seen[stored] {
			return
		}
		seen[stored] = true
		for field := range stored.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" && !strings.Contains(string(page), "`"+name+"`") {
				t.Errorf("docs/format.md lacks %q, a field of %s", name, stored)
			}
			visit(field.Type)
		}
	}
	visit(reflect.TypeFor[entry]())
	visit(reflect.TypeFor[manifest]())
}
