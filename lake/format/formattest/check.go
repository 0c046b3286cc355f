package formattest

import (
	"strings"
	"testing"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless two texts are the same.
func Equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// Read returns a version of a table, which must be readable.
func Read(t *testing.T, r format.Reader, at format.At) *format.Version {
	t.Helper()
	version, err := r.Read(t.Context(), at)
	Must(t, err)
	return version
}

// Refused checks the SQLSTATE with which a version is refused, and a phrase of the message.
func Refused(t *testing.T, r format.Reader, at format.At, code types.Code, message string) {
	t.Helper()
	_, err := r.Read(t.Context(), at)
	if types.CodeOf(err) != code || !strings.Contains(err.Error(), message) {
		t.Errorf("got %s %v, want %s with %q", types.CodeOf(err), err, code, message)
	}
}
