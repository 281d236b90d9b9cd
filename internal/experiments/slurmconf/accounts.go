package slurmconf

import (
	"cmp"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

const (
	dumpFile = "sacctmgr-dump.cfg"
	qosFile  = "sacctmgr-qos.txt"
	root     = "root"
)

var associationKeys = withLimits(`Account AdminLevel Classification Cluster Comment Coordinator DefaultAccount DefaultQOS DefaultWCKey
	Description Fairshare Flags Organization Parent Partition Priority QOS QosLevel Share Shares User WCKeys`)

// tree finds and adds a site's associations.
type tree struct {
	site  *models.Site
	index map[member]int
}

type member struct{ account, user, partition string }

func newTree(site *models.Site) *tree {
	t := &tree{site, map[member]int{}}
	for i, a := range site.Associations {
		t.index[member{a.Account, a.User, a.Partition}] = i
	}
	return t
}

func (t *tree) has(m member) bool {
	_, ok := t.index[m]
	return ok
}

// at returns m's association, which it adds with one share if it is new. The pointer lasts until the next call.
func (t *tree) at(m member, parent string) *models.Association {
	if !t.has(m) {
		a := models.Association{Account: m.account, User: m.user, Partition: m.partition, Shares: 1}
		if m.user == "" && m.account != root {
			a.Parent = parent
		}
		t.index[m], t.site.Associations = len(t.site.Associations), append(t.site.Associations, a)
	}
	return &t.site.Associations[t.index[m]]
}

func (l *loader) buildAccounts() {
	t := newTree(l.Cluster.Site)
	dump, qos := l.beside(dumpFile), l.beside(qosFile)
	if dump != "" {
		l.readDump(dump, t)
	}
	if qos != "" {
		l.readQOS(qos)
	}
	for _, r := range l.accountChanges {
		if r[0].is("QOS") {
			l.overrideQOS(r)
		} else {
			l.overrideAssociation(r, t)
		}
	}
	l.checkAccounts(dump != "", qos != "")
}

func (l *loader) setAssociation(a *models.Association, r record) {
	l.listGaps("Association ", r, associationKeys, limitGaps)
	for _, p := range r {
		switch {
		case p.value == "":
		case p.is("Fairshare", "Share", "Shares"):
			a.Shares = l.shares(p)
		case p.is("Priority"):
			a.Priority = l.number(p.with(strings.TrimPrefix(p.value, "-1")))
		case p.is("DefaultQOS"):
			a.DefaultQOS = strings.TrimPrefix(strings.ToLower(p.value), "-1")
		case p.is("QOS", "QosLevel") && !strings.ContainsAny(p.value, ",+") && p.value[0] != '-': // the only one allowed is the default
			a.DefaultQOS = cmp.Or(a.DefaultQOS, strings.ToLower(p.value))
		default:
			l.setLimit(&a.Limits, p)
		}
	}
}

func (r *report) shares(p pair) int {
	if among(p.value, "parent", "2147483647") { // the number is how a dump writes it
		return models.ParentShares
	}
	return r.number(p)
}

func (l *loader) overrideAssociation(r record, t *tree) {
	l.requireKeys(r, withGaps(associationKeys, limitGaps))
	m, parent := member{strings.ToLower(r.value("Account")), r.value("User"), r.value("Partition")}, strings.ToLower(r.value("Parent"))
	var accounts, users []string
	found := false
	for i := range t.site.Associations {
		a := &t.site.Associations[i]
		accounts, users = append(accounts, a.Account), append(users, a.User)
		if a.User == m.user && cmp.Or(m.account, a.Account) == a.Account && cmp.Or(m.partition, a.Partition) == a.Partition {
			l.setAssociation(a, r)
			if found = true; parent != "" && parent != a.Parent {
				l.failf(r[0].where, "an association cannot be moved by an override: change its Parent in a copy of %s", dumpFile)
			}
		}
	}
	switch {
	case found:
	case m.account == "":
		l.failf(r[0].where, "there is no user %q%s: to add one, give Account= too", m.user, suggest.Hint(m.user, users))
	case parent != "" && parent != root && !t.has(member{account: parent}):
		l.failf(r[0].where, "there is no account %q%s: add it first", parent, suggest.Hint(parent, accounts))
	default:
		if t.at(member{account: root}, ""); !t.has(member{account: m.account}) {
			l.notef("Account %s is new%s, and lies below %s.", m.account, suggest.Hint(m.account, accounts), cmp.Or(parent, root))
			t.at(member{account: m.account}, cmp.Or(parent, root))
		}
		if m.user != "" {
			l.notef("User %s is new in account %s.", m.user, m.account)
		}
		l.setAssociation(t.at(m, ""), r)
	}
}

// checkAccounts says where the settings and sacctmgr's files do not back each other.
func (l *loader) checkAccounts(hasDump, hasQOS bool) {
	site := l.Cluster.Site
	enforced := slices.ContainsFunc(words(l.settings.value("AccountingStorageEnforce")), func(word string) bool {
		return among(word, "limits", "2", "safe", "all")
	})
	weighs := func(factor string) bool {
		return l.multifactor() && cmp.Or(l.Stated.PriorityWeights[factor], "0") != "0"
	}
	if !hasDump && (enforced || weighs("fairshare") || weighs("assoc")) {
		l.notef("Fair-share or limits are on, but the accounts' shares and limits are unknown. To give them, run in %s: sacctmgr dump %s file=%s",
			l.folder, strings.ToLower(cmp.Or(l.settings.value("ClusterName"), "CLUSTER")), dumpFile)
	}
	var missing []string
	for _, p := range l.Cluster.Partitions {
		if p.QOS != "" && l.qosNamed(p.QOS) < 0 {
			missing = append(missing, p.QOS)
		}
	}
	if uses := enforced || weighs("qos") || strings.HasSuffix(strings.ToLower(l.Stated.PreemptType), "qos") || len(missing) > 0; !hasQOS && uses {
		l.notef("QOS are in use, but their priorities, limits and preemption are unknown. To give them, run in %s: %s > %s", l.folder, qosCommand, qosFile)
	} else if len(missing) > 0 {
		l.notef("Partitions name QOS that %s lacks, whose limits are therefore unknown: %s.", qosFile, strings.Join(missing, ", "))
	}
	if !enforced && (slices.ContainsFunc(site.QOS, func(q models.QOS) bool { return len(q.Limits) > 0 }) ||
		slices.ContainsFunc(site.Associations, func(a models.Association) bool { return len(a.Limits) > 0 })) {
		l.notef("The limits of accounts and QOS have no effect: they need AccountingStorageEnforce=limits.")
	}
}
