package main

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// byteSize is a flag such as 4GB. As in Postgres, each unit is 1024 of the one before.
type byteSize int64

var sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([KMGT])(?:I?B)?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *byteSize) UnmarshalText(text []byte) error {
	if m := sizeSyntax.FindStringSubmatch(strings.ToUpper(string(text))); m != nil {
		number, _ := strconv.ParseFloat(m[1], 64)
		if bytes := math.Ldexp(number, 10*(1+strings.Index("KMGT", m[2]))); bytes >= 1 && bytes < math.MaxInt64 {
			*s = byteSize(bytes)
			return nil
		}
	}
	return fmt.Errorf("%q is not a size such as 512MB or 4GB", text)
}
