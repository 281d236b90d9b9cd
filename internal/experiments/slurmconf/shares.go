package slurmconf

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

const sharesCommand = "sshare -a -l -m -P"

// ReadShares gives the site's users the usage that sshare shows, and adds the associations that it lacks.
func ReadShares(path string, site *models.Site) (File, []string, error) {
	s := &sharesReader{tree: newTree(site), set: map[int]bool{}, ofUser: map[member][]int{}}
	known := len(site.Associations)
	for i, a := range site.Associations {
		m := member{a.Account, a.User, ""}
		s.ofUser[m] = append(s.ofUser[m], i)
	}
	var total, ofUsers float64
	for _, row := range s.listing(path, s.read(path), sharesCommand, "Account", "User", "RawShares", "RawUsage") {
		account := strings.ToLower(s.whole(row.get("Account"), sharesCommand))
		usage := s.usage(row.get("RawUsage"))
		switch {
		case account == "":
			s.failf(row[0].where, "the row has no account: write the file again with: %s", sharesCommand)
		case row.value("User") != "":
			s.user(account, row).Usage, ofUsers = usage, ofUsers+usage
		case account == root:
			s.account(account, row)
			total = usage
		default:
			s.account(account, row)
		}
	}
	if len(s.set) == 0 {
		s.failf(path, "it has no user's row: write the file with: %s", sharesCommand)
	}
	if added := len(site.Associations) - known; known > 0 && added > 0 {
		s.notef("%s has %s that the site's accounts lack, added with their shares and no limits.", path, quantity.Plural(added, "association"))
	}
	if ofUsers < 0.99*total-float64(len(s.set)) { // each row is rounded
		s.notef("The users in %s hold only %.0f%% of its usage, and the rest is left out. Without -a, or with PrivateData=usage, sshare hides other users.", path, 100*ofUsers/total)
	}
	return s.outcome()
}

type sharesReader struct {
	report
	*tree
	// above holds the last account seen at each depth.
	above []string
	// ofUser gives a user's associations in an account, one for each partition, and set those that have had their row.
	ofUser map[member][]int
	set    map[int]bool
}

func (s *sharesReader) usage(p pair) float64 {
	n, err := strconv.ParseFloat(s.whole(p, sharesCommand), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		s.check(p, errors.New("is not a number of 0 or more: write the file again with: "+sharesCommand))
	}
	return n
}

func (s *sharesReader) account(name string, row record) {
	m, depth, parent := member{account: name}, len(row.value(indent)), root
	switch {
	case name == root:
		s.above = nil
	case depth > 0 && depth <= len(s.above):
		parent, s.above = s.above[depth-1], s.above[:depth]
	case !s.has(m):
		s.failf(row[0].where, "the spaces before account %s do not show its parent: write the whole file again with: %s", name, sharesCommand)
	}
	s.above = append(s.above, name)
	if !s.has(m) {
		if a := s.at(m, parent); name != root {
			a.Shares = s.shares(row.get("RawShares"))
		}
	}
}

func (s *sharesReader) user(account string, row record) *models.Association {
	m := member{account, s.whole(row.get("User"), sharesCommand), s.whole(row.get("Partition"), sharesCommand)}
	shares := s.shares(row.get("RawShares"))
	if !s.has(member{account: account}) {
		s.failf(row[0].where, "account %s has no row above its user %s: write the whole file again with: %s", account, m.user, sharesCommand)
	}
	if several := s.ofUser[m]; row.get("Partition").where == "" && len(several) > 0 {
		if len(several) > 1 {
			s.notef("Some users have an association for each partition, and are matched to their rows in order: sshare -m would name them.")
		}
		for _, i := range several {
			if m.partition = s.site.Associations[i].Partition; !s.set[i] {
				break
			}
		}
	}
	if !s.has(m) {
		s.at(m, "").Shares = shares
	} else if s.set[s.index[m]] {
		s.failf(row[0].where, "user %s has a second row in account %s: write one cluster's file, with partitions, with: %s", m.user, account, sharesCommand)
	}
	s.set[s.index[m]] = true
	return s.at(m, "")
}
