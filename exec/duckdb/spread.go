package duckdb

/*
void dowser_square_limb(void *info, void *input, void *output);
void dowser_spread(void *info, void *input, void *output);
*/
import "C"

import (
	"errors"

	"github.com/dowser/dowser/types"
)

// registerSpread adds the functions by which a variance is worked out in whole numbers, too wide for any of the engine's.
//
//	dowser_square_limb(x, k)                   the kth 64 bits of x², for k from 0 to 3
//	dowser_spread(count, sum, sums of limbs…)  count × Σx² − sum², rounded only at the end
//
// x and sum must be DECIMAL(38, s). Both functions disregard the point.
func (e *Engine) registerSpread() error {
	decimal, limb := types.Of(types.Numeric), types.Type{Kind: types.Numeric, Precision: types.MaxPrecision}
	return errors.Join(
		e.Register(Function{Name: "dowser_square_limb", Args: []types.Type{decimal, types.Of(types.Int4)}, Result: limb, kernel: C.dowser_square_limb}),
		e.Register(Function{
			Name: "dowser_spread", Args: []types.Type{types.Of(types.Int8), decimal, limb, limb, limb, limb},
			Result: types.Of(types.Float8), kernel: C.dowser_spread,
		}))
}
