package hostlist

import (
	"strconv"
	"strings"
)

// Folder writes sets of one cluster's nodes as host lists.
type Folder struct{ hosts []host }

type host struct {
	name, prefix, digits string
	// follows says that the name is the next in a range after the node before it.
	follows bool
}

// NewFolder returns a Folder for the nodes with these names.
func NewFolder(names []string) *Folder {
	const longestNumber = 18
	hosts := make([]host, len(names))
	for i, name := range names {
		cut := max(len(strings.TrimRight(name, "0123456789")), len(name)-longestNumber)
		hosts[i] = host{name: name, prefix: name[:cut], digits: name[cut:]}
		if i > 0 && hosts[i].sameSeries(&hosts[i-1]) {
			hosts[i].follows = successor(hosts[i-1].digits) == hosts[i].digits
		}
	}
	return &Folder{hosts}
}

func (h *host) sameSeries(o *host) bool {
	return h.digits != "" && o.digits != "" && h.prefix == o.prefix
}

func successor(digits string) string {
	n, _ := strconv.ParseUint(digits, 10, 64) // at most 18 digits and nothing else
	next := strconv.FormatUint(n+1, 10)
	return strings.Repeat("0", max(0, len(digits)-len(next))) + next
}

// Append appends the host list of nodes, which are rising indexes into the names.
func (f *Folder) Append(b []byte, nodes []int) []byte {
	for i := 0; i < len(nodes); {
		if i > 0 {
			b = append(b, ',')
		}
		first, end := &f.hosts[nodes[i]], i+1
		for end < len(nodes) && first.sameSeries(&f.hosts[nodes[end]]) {
			end++
		}
		if end == i+1 {
			b = append(b, first.name...)
		} else {
			b = append(append(b, first.prefix...), '[')
			b = append(f.appendRanges(b, nodes[i:end]), ']')
		}
		i = end
	}
	return b
}

func (f *Folder) appendRanges(b []byte, nodes []int) []byte {
	for i := 0; i < len(nodes); i++ {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, f.hosts[nodes[i]].digits...)
		from := i
		for i+1 < len(nodes) && nodes[i+1] == nodes[i]+1 && f.hosts[nodes[i+1]].follows {
			i++
		}
		if i > from {
			b = append(append(b, '-'), f.hosts[nodes[i]].digits...)
		}
	}
	return b
}
