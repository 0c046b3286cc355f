package lake

import (
	"errors"
	"fmt"

	"github.com/dowser/dowser/types"
)

const emptyTableHint = "To have an empty table, declare its columns."

// vacancy is the cause when a table has a name, but nothing lies at its location to read it from.
type vacancy string

func (v vacancy) Error() string { return string(v) }

// vacant returns the error for a table whose location is in some state, such as "does not exist".
func vacant(location string, table TableName, state string) *types.Error {
	return types.Errorf(types.UndefinedFile, "%w", vacancy(fmt.Sprintf("location %q of table %q %s", location, table.Name, state)))
}

// IsGone reports whether a snapshot failed because there is no such table, or because all its data has been removed.
func IsGone(err error) bool {
	_, isVacant := errors.AsType[vacancy](err)
	return isVacant || errors.Is(err, ErrNoTable)
}
