package emit

func init() {
	// The engine turns -x > c into a test of x, which is wrong when c is NaN.
	define(map[string]string{"-(float4) -(float8)": "$1 * CAST(-1 AS $type)"})
}
