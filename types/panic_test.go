package types

import (
	"errors"
	"io"
	"testing"
)

func TestGuard(t *testing.T) {
	if err := Guard(func() error { panic("oops") }); CodeOf(err) != InternalError || err.Error() != "internal error: oops" {
		t.Errorf("got %v", err)
	}
	if err := Guard(func() error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}
