package duckdb

/*
void dowser_significant(void *info, void *input, void *output);
void dowser_places(void *info, void *input, void *output);
*/
import "C"

import (
	"errors"

	"github.com/dowser/dowser/types"
)

// registerDigits adds functions of a double that spare printing it, which takes far longer than most queries spend on a row.
//
//	dowser_significant(x)  x rounded to 15 digits
//	dowser_places(x)       the fewest decimal places that spell x, or -1 if it has over 15 digits or is very large or small
func (e *Engine) registerDigits() error {
	double := types.Of(types.Float8)
	return errors.Join(
		e.Register(Function{Name: "dowser_significant", Args: []types.Type{double}, Result: double, kernel: C.dowser_significant}),
		e.Register(Function{Name: "dowser_places", Args: []types.Type{double}, Result: double, kernel: C.dowser_places}))
}
