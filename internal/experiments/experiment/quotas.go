package experiment

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/experiments/quota"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/sim"
)

// prepareQuotas divides the cluster into virtual ones, if there are quotas.
func (e *Experiment) prepareQuotas() error {
	s := &e.Scenario
	quotas, err := e.readQuotas()
	if err != nil || quotas == nil {
		return err
	}
	const node = 8
	byDefault := e.assumedCluster && (s.Cluster == clusterfile.Default || s.Cluster == clusterfile.DefaultSize)
	if gpus := quota.Total(quotas); byDefault && e.Trace != nil && gpus > 0 {
		s.Cluster = fmt.Sprintf("%dx%d", (gpus+node-1)/node, node)
		if err := e.prepareCluster(); err != nil {
			return err
		}
		e.notef("No cluster is named, so it is as many nodes of %d GPUs as the quotas need.", node)
	}
	if err := quota.Carve(e.Cluster, quotas); err != nil {
		return s.Located("quotas", s.Quotas, err)
	}
	e.amendments = append(e.amendments, quota.Router(quotas))
	e.notef("The quotas make %s of whole nodes, which lend nothing to each other.", quantity.Plural(len(quotas), "virtual cluster"))
	if strays, left := quota.Strays(quotas, e.source()), len(e.Cluster.Partitions[0].Nodes); strays != "" && left > 0 {
		e.notef("%s. Such jobs share the %s left.", strays, quantity.Plural(left, "node"))
	} else if strays != "" {
		e.notef("%s. Such jobs are rejected, as no node is left.", strays)
	}
	switch create := e.Policy.New; {
	case e.Policy.Name == "easy":
		e.notef("Policy easy keeps one queue, so only one job of all the virtual clusters has a reservation.")
	case e.Policy.Name == "fcfs" && slices.Contains(e.Policy.Keys, "queues"):
		// Otherwise one full virtual cluster would block the others.
		e.Policy.New = func(given map[string]string) (sim.Policy, error) {
			parameters := map[string]string{"queues": "partition"}
			maps.Copy(parameters, given)
			return create(parameters)
		}
	}
	return nil
}

func (e *Experiment) readQuotas() ([]quota.Quota, error) {
	s := &e.Scenario
	switch {
	case s.Quotas != "" && s.QuotaFile != "":
		return nil, s.Located("quotas", s.Quotas, errors.New("quotas and quota_file are both given: keep one"))
	case s.QuotaFile != "":
		return e.readQuotaFile()
	case s.QuotaDate != "":
		return nil, s.Located("quota_date", s.QuotaDate, errors.New("--quota-date picks a row from a file: name that with --quotas"))
	case s.Quotas == "":
		return nil, nil
	}
	quotas, err := quota.Parse(nil, s.Quotas)
	if err != nil {
		err = fmt.Errorf("quotas: %w; in a scenario, a file goes under quota_file", err)
	}
	return quotas, s.Located("quotas", s.Quotas, err)
}

func (e *Experiment) readQuotaFile() (_ []quota.Quota, err error) {
	s := &e.Scenario
	day, why := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), "the file's last"
	if s.QuotaDate != "" {
		if day, err = time.Parse(time.DateOnly, s.QuotaDate); err != nil {
			return nil, s.Located("quota_date", s.QuotaDate, fmt.Errorf("--quota-date %q is not a date like 2020-09-15", s.QuotaDate))
		}
	} else if e.Clock().Dated {
		day, why = time.Unix(e.epoch, int64(e.first/2+e.last/2)), "the nearest to the middle of the trace"
	}
	file, err := quota.Read(s.QuotaFile, day, table.Style{
		Decimal: map[string]byte{"point": '.', "comma": ','}[strings.ToLower(s.Decimal)],
		Dates:   dates.Parser{Order: dates.OrderNamed(s.DateOrder)},
	})
	switch {
	case err != nil:
		return nil, s.Located("quota_file", s.QuotaFile, err)
	case s.QuotaDate != "" && file.Day != s.QuotaDate:
		return nil, s.Located("quota_date", s.QuotaDate, fmt.Errorf("%s has no row for %s: choose one of its dates, or leave out --quota-date", s.QuotaFile, s.QuotaDate))
	case s.QuotaDate == "" && file.Days > 1:
		e.notef("The quotas of %s, %s of %d days, hold throughout: --quota-date picks another.", file.Day, why, file.Days)
	}
	e.inputs = append(e.inputs, scenario.NewInput("quotas", s.QuotaFile, file.SHA256))
	return file.Quotas, nil
}
