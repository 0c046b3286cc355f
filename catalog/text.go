package catalog

import (
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/dowser/dowser/types"
)

// checkText refuses a value that holds, at any depth, a string that PostgreSQL could not store or JSON would change.
func checkText[T any](value T) error { return checkStrings(reflect.ValueOf(value)) }

func checkStrings(v reflect.Value) (err error) {
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); strings.Contains(text, "\x00") || !utf8.ValidString(text) {
			return types.Errorf(types.CharacterNotInRepertoire, "the catalog holds only UTF-8 text without NUL characters, and not %.60q", text)
		}
	case reflect.Pointer, reflect.Interface:
		return checkStrings(v.Elem())
	case reflect.Slice:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = checkStrings(v.Index(i))
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			if field := v.Field(i); field.CanInterface() {
				err = checkStrings(field)
			}
		}
	case reflect.Map:
		for entry := v.MapRange(); err == nil && entry.Next(); {
			if err = checkStrings(entry.Key()); err == nil {
				err = checkStrings(entry.Value())
			}
		}
	}
	return err
}
