// The decimal digits of doubles. See digits.go.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel.h"

// These are the powers of ten that a double holds exactly.
static const double tens[] = {
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

// leading finds the first 15 digits of x, rounded, and returns how many lie after the point. It returns -1 if x is too large or small.
static int leading(double x, double *digits) {
	if (x == 0) {
		*digits = x;
		return 0;
	}
	if (!(fabs(x) < 1e15)) {
		return -1;
	}
	for (int places = 0; places < (int)(sizeof tens / sizeof *tens); places++) {
		volatile double shifted = x * tens[places]; // The product must not be fused with what follows.
		if (fabs(shifted) < 1e14) {
			continue;
		}
		*digits = nearbyint(shifted);
		if (fabs(shifted - *digits) == 0.5) { // Rounding the product may have made the tie.
			double lost = fma(x, tens[places], -shifted);
			*digits = lost > 0 ? ceil(shifted) : lost < 0 ? floor(shifted) : *digits;
		}
		return places;
	}
	return -1;
}

static double significant(double x) {
	double digits;
	int places = leading(x, &digits);
	if (places >= 0) {
		return digits / tens[places];
	}
	char text[32];
	snprintf(text, sizeof text, "%.15g", x);
	return strtod(text, 0);
}

static double least_places(double x) {
	double digits;
	int places = leading(x, &digits);
	if (places < 0 || digits / tens[places] != x) {
		return -1;
	}
	for (int64_t rest = digits; places > 0 && rest % 10 == 0; rest /= 10) {
		places--;
	}
	return places;
}

static inline void each(void *input, void *output, double f(double)) {
	uint64_t rows = duckdb_data_chunk_get_size(input);
	const uint64_t *valid = nulls(input, output, rows);
	const double *xs = argument(input, 0);
	double *results = duckdb_vector_get_data(output);
	for (uint64_t i = 0; i < rows; i++) {
		results[i] = !valid || valid[i / 64] >> i % 64 & 1 ? f(xs[i]) : 0;
	}
}

void dowser_significant(void *info, void *input, void *output) { each(input, output, significant); }

void dowser_places(void *info, void *input, void *output) { each(input, output, least_places); }
