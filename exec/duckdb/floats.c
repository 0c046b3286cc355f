// Arithmetic on floats that fails where Postgres's does. See floats.go.

#include <math.h>

#include "kernel.h"

#define OVERFLOWS "DOWSER:22003:value out of range: overflow"
#define UNDERFLOWS "DOWSER:22003:value out of range: underflow"

// Each of these returns what is wrong with the result r of the operands x and y, or 0.

static const char *sum_fault(double x, double y, double r) {
	return isinf(r) && isfinite(x) && isfinite(y) ? OVERFLOWS : 0;
}

static const char *product_fault(double x, double y, double r) {
	return r == 0 && x != 0 && y != 0 && isfinite(x) && isfinite(y) ? UNDERFLOWS : sum_fault(x, y, r);
}

static const char *quotient_fault(double x, double y, double r) {
	return y == 0 && !isnan(x) ? "DOWSER:22012:division by zero" : product_fault(x, y, r);
}

// A numeric cannot be too small.
static const char *numeric_power_fault(double x, double y, double r) {
	if (x == 0 && y < 0) {
		return "DOWSER:2201F:zero raised to a negative power is undefined";
	}
	if (x < 0 && floor(y) < y) {
		return "DOWSER:2201F:a negative number raised to a non-integer power yields a complex result";
	}
	return sum_fault(x, y, r);
}

static const char *power_fault(double x, double y, double r) {
	const char *fault = numeric_power_fault(x, y, r);
	return fault ? fault : product_fault(x, y, r);
}

static const char *bound_fault(double x, double y, double r) {
	return isfinite(x) && fabs(x) > y ? OVERFLOWS "\x1f" "The value is so large that an aggregate over it may overflow.\x1f" "Divide the values first." : 0;
}

// KERNEL defines a function of two vectors. Its first loop has no branch, so the compiler
// vectorises it. The second runs only if some row is suspect, which all that have a fault are.
#define KERNEL(name, type, result, suspect, fault)                                           \
	void name(void *info, void *input, void *output) {                                       \
		uint64_t rows = duckdb_data_chunk_get_size(input);                                   \
		const type *xs = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 0));     \
		const type *ys = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 1));     \
		type *restrict results = duckdb_vector_get_data(output);                             \
		type any = 0;                                                                        \
		for (uint64_t i = 0; i < rows; i++) {                                                \
			type x = xs[i], y = ys[i], r = results[i] = (result);                            \
			any = (suspect) ? 1 : any;                                                       \
		}                                                                                    \
		const uint64_t *valid = nulls(input, output, rows);                                  \
		for (uint64_t i = 0; any && i < rows; i++) {                                         \
			const char *error = fault(xs[i], ys[i], results[i]);                             \
			if (error && (!valid || valid[i / 64] >> i % 64 & 1)) {                          \
				duckdb_scalar_function_set_error(info, error);                               \
				return;                                                                      \
			}                                                                                \
		}                                                                                    \
	}

#define NOT_FINITE (r * 0 != 0)
#define VANISHES ((r == 0) & (x != 0) & (y != 0))

#define ARITHMETIC(type)                                                             \
	KERNEL(dowser_add_##type, type, x + y, NOT_FINITE, sum_fault)                    \
	KERNEL(dowser_subtract_##type, type, x - y, NOT_FINITE, sum_fault)               \
	KERNEL(dowser_multiply_##type, type, x * y, NOT_FINITE | VANISHES, product_fault) \
	KERNEL(dowser_divide_##type, type, x / y, NOT_FINITE | VANISHES, quotient_fault)

ARITHMETIC(float)
ARITHMETIC(double)
KERNEL(dowser_power, double, pow(x, y), NOT_FINITE | VANISHES, power_fault)
KERNEL(dowser_numeric_power, double, pow(x, y), NOT_FINITE, numeric_power_fault)
KERNEL(dowser_exp, double, exp(x), NOT_FINITE | VANISHES, product_fault)
KERNEL(dowser_numeric_exp, double, exp(x), NOT_FINITE, sum_fault)
KERNEL(dowser_narrow, double, (float)x, NOT_FINITE | VANISHES, product_fault)
KERNEL(dowser_bounded, double, x, fabs(r) > y, bound_fault)
