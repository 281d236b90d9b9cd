package hostlist

import (
	"cmp"
	"strings"
)

// Compare orders names as Slurm orders its nodes: numbers in them go by value,
// except that one with a leading zero goes digit by digit. So c02 < c1 < c9 < c10.
func Compare(a, b string) int {
	for a != "" && b != "" {
		m, n := digits(a), digits(b)
		if m == 0 || n == 0 {
			m, n = 1, 1
		} else if m != n && a[0] != '0' && b[0] != '0' {
			return cmp.Compare(m, n)
		}
		if order := strings.Compare(a[:m], b[:n]); order != 0 {
			return order
		}
		a, b = a[m:], b[n:]
	}
	return cmp.Compare(len(a), len(b))
}

// digits counts those with which s begins.
func digits(s string) (n int) {
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}
