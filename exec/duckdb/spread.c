// Exact sums of squares. See spread.go.

#include "kernel.h"

typedef unsigned __int128 uint128;

// decimal is the engine's DECIMAL(38, s), without its point.
typedef struct {
	uint64_t low;
	int64_t high;
} decimal;

// A square has four limbs of 64 bits. Summing squares takes one more, and multiplying that by a count another.
enum { SQUARE_LIMBS = 4, LIMBS = 6 };

static inline void square(decimal d, uint64_t limbs[SQUARE_LIMBS]) {
	uint128 x = (uint128)d.high << 64 | d.low;
	x = d.high < 0 ? -x : x;
	uint128 low = (uint64_t)x, high = x >> 64, part = low * low;
	limbs[0] = part;
	part = 2 * low * high + (part >> 64);
	limbs[1] = part;
	part = high * high + (part >> 64);
	limbs[2] = part;
	limbs[3] = part >> 64;
}

void dowser_square_limb(void *info, void *input, void *output) {
	uint64_t rows = duckdb_data_chunk_get_size(input);
	const decimal *xs = argument(input, 0);
	const int32_t *places = argument(input, 1);
	decimal *results = duckdb_vector_get_data(output);
	for (uint64_t i = 0; i < rows; i++) {
		uint64_t limbs[SQUARE_LIMBS];
		square(xs[i], limbs);
		results[i] = (decimal){limbs[places[i] & (SQUARE_LIMBS - 1)], 0};
	}
	nulls(input, output, rows);
}

// add adds x to a number from one of its limbs up, and drops what is carried out of the last.
static void add(uint64_t limbs[LIMBS], int place, uint128 x) {
	for (; x && place < LIMBS; place++) {
		uint128 sum = (uint128)limbs[place] + (uint64_t)x;
		limbs[place] = sum;
		x = (x >> 64) + (sum >> 64);
	}
}

void dowser_spread(void *info, void *input, void *output) {
	uint64_t rows = duckdb_data_chunk_get_size(input);
	const uint64_t *counts = argument(input, 0);
	const decimal *sums = argument(input, 1), *squares[SQUARE_LIMBS];
	for (int place = 0; place < SQUARE_LIMBS; place++) {
		squares[place] = argument(input, 2 + place);
	}
	double *results = duckdb_vector_get_data(output);
	for (uint64_t i = 0; i < rows; i++) {
		uint64_t limbs[LIMBS] = {0};
		square(sums[i], limbs);
		for (int place = 0; place < LIMBS; place++) {
			limbs[place] = ~limbs[place];
		}
		add(limbs, 0, 1); // That negates the square.
		for (int place = 0; place < SQUARE_LIMBS; place++) {
			add(limbs, place, (uint128)counts[i] * squares[place][i].low);
			add(limbs, place + 1, (uint128)counts[i] * (uint64_t)squares[place][i].high);
		}
		results[i] = 0;
		for (int place = LIMBS - 1; place >= 0; place--) {
			results[i] = results[i] * 0x1p64 + limbs[place];
		}
	}
	nulls(input, output, rows);
}
