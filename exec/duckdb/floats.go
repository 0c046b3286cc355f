package duckdb

/*
#cgo CFLAGS: -O3
#cgo LDFLAGS: -lm

#define K(name) name(void *info, void *input, void *output)
void K(dowser_add_float), K(dowser_subtract_float), K(dowser_multiply_float), K(dowser_divide_float);
void K(dowser_add_double), K(dowser_subtract_double), K(dowser_multiply_double), K(dowser_divide_double);
void K(dowser_power), K(dowser_numeric_power), K(dowser_exp), K(dowser_numeric_exp), K(dowser_narrow), K(dowser_bounded);
*/
import "C"

import (
	"unsafe"

	"github.com/dowser/dowser/types"
)

// registerFloats adds functions of two floats that fail where a result is out of range. The engine's own
// give zero, Infinity or NaN. They are in C, since a call into Go for each vector costs more than the arithmetic.
//
// The second argument of exp and narrow is 1. That of bounded is the most that its first may be, unless it is infinite.
func (e *Engine) registerFloats() error {
	for kind, kernels := range map[types.Kind]map[string]unsafe.Pointer{
		types.Float4: {
			"add_float4": C.dowser_add_float, "subtract_float4": C.dowser_subtract_float,
			"multiply_float4": C.dowser_multiply_float, "divide_float4": C.dowser_divide_float,
		},
		types.Float8: {
			"add_float8": C.dowser_add_double, "subtract_float8": C.dowser_subtract_double,
			"multiply_float8": C.dowser_multiply_double, "divide_float8": C.dowser_divide_double,
			"power_float8": C.dowser_power, "power_numeric": C.dowser_numeric_power,
			"exp_float8": C.dowser_exp, "exp_numeric": C.dowser_numeric_exp,
			"narrow": C.dowser_narrow, "bounded": C.dowser_bounded,
		},
	} {
		t := types.Of(kind)
		for name, kernel := range kernels {
			if err := e.Register(Function{Name: "dowser_checked_" + name, Args: []types.Type{t, t}, Result: t, kernel: kernel}); err != nil {
				return err
			}
		}
	}
	return nil
}
