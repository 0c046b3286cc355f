package delta

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dowser/dowser/types"
)

var (
	// escapedBytes is how delta-rs spells a binary value. Spark takes the bytes for UTF-8 text.
	escapedBytes = regexp.MustCompile(`^(?:\\u00[0-9A-F]{2})+$`)
	// startsAsDate keeps out the words that SQL would take, such as "today".
	startsAsDate = regexp.MustCompile(`^\+?\d{4,}-\d\d?-\d\d?`)
)

// partitionValue returns a file's value of a partition column. A timestamp without an offset is taken as UTC.
func partitionValue(values map[string]nullable, c column) (types.Value, error) {
	own, found := values[c.physical]
	text := own.text
	if !found {
		for name, value := range values {
			if strings.EqualFold(name, c.physical) {
				text = value.text
			}
		}
	}
	if text == "" {
		return types.Null, nil
	}
	switch c.t.Kind {
	case types.Bytea:
		if escapedBytes.MatchString(text) {
			raw, err := hex.DecodeString(strings.ReplaceAll(text, `\u00`, ""))
			return types.NewString(types.Bytea, string(raw)), err
		}
		return types.NewString(types.Bytea, text), nil
	case types.Date, types.Timestamp, types.TimestampTZ:
		if !startsAsDate.MatchString(text) {
			return types.Null, fmt.Errorf("%q is not a %s", text, c.t)
		}
		text = strings.TrimPrefix(text, "+")
	}
	return types.Parse(text, c.t, time.UTC)
}
