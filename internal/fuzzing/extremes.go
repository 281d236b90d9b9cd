// Package fuzzing holds what fuzz targets share.
package fuzzing

import (
	"flag"
	"regexp"
)

var wanted = flag.Bool("extremes", false, "also try extreme values in place of each number of the fuzz targets' seeds")

// Seeds returns its arguments and, if the test has -extremes, each with each of its numbers replaced by each extreme.
// A fuzzer is slow to find the numbers at which sums and products overflow.
func Seeds(seeds ...string) []string {
	all := seeds[:len(seeds):len(seeds)]
	if !*wanted {
		return all
	}
	number := regexp.MustCompile(`\b\d+(\.\d+)?`)
	for _, seed := range seeds {
		for _, at := range number.FindAllStringIndex(seed, -1) {
			for _, value := range []string{"0", "-1", "0.0000011", "0.001", "65535", "2147483647", "9000000000", "9000000000000000000", "1e300"} {
				all = append(all, seed[:at[0]]+value+seed[at[1]:])
			}
		}
	}
	return all
}
