// What the scalar functions in C share.

#include <stdint.h>

// These are from duckdb.h.
uint64_t duckdb_data_chunk_get_size(void *chunk);
uint64_t duckdb_data_chunk_get_column_count(void *chunk);
void *duckdb_data_chunk_get_vector(void *chunk, uint64_t column);
void *duckdb_vector_get_data(void *vector);
uint64_t *duckdb_vector_get_validity(void *vector);
void duckdb_vector_ensure_validity_writable(void *vector);
void duckdb_scalar_function_set_error(void *info, const char *error);

static inline const void *argument(void *input, int column) {
	return duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, column));
}

// nulls makes the output NULL where one of the first two operands is, and returns its mask, or 0 if it has no NULL.
static inline const uint64_t *nulls(void *input, void *output, uint64_t rows) {
	uint64_t *mask = 0;
	for (uint64_t column = 0; column < 2 && column < duckdb_data_chunk_get_column_count(input); column++) {
		const uint64_t *valid = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(input, column));
		if (!valid) {
			continue;
		}
		duckdb_vector_ensure_validity_writable(output);
		mask = duckdb_vector_get_validity(output);
		for (uint64_t word = 0; word < (rows + 63) / 64; word++) {
			mask[word] &= valid[word];
		}
	}
	return mask;
}
