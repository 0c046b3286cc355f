package main

import (
	"fmt"

	"github.com/dowser/dowser/types"
)

// byteSize is a flag such as 4GB.
type byteSize int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *byteSize) UnmarshalText(text []byte) error {
	bytes, ok := types.ParseSize(string(text))
	if !ok {
		return fmt.Errorf("%q is not a size such as 512MB or 4GB", text)
	}
	*s = byteSize(bytes)
	return nil
}
