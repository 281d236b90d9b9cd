package sacct

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

const (
	mostCPUs = int64(models.MaxCPUs / models.CPU)
	mostGPUs = int64(models.MaxGPUs / models.GPU)
)

// size works out what the job asked for and what it held. A job that ran is replayed with the
// latter, since Slurm's defaults and rounding have gone into it.
func (p *parser) size(w *row, line *submission) {
	v, o := &p.values, &w.options
	asked, given := p.tres(fieldReqTRES), models.Request{}
	nodes, cpus := int(p.count(fieldNodes, models.MaxNodes)), models.CPUs(p.count(fieldCPUs, mostCPUs))*models.CPU
	if w.started {
		given = p.tres(fieldAllocTRES)
		given.Nodes = cmp.Or(given.Nodes, int(p.count(fieldAllocNodes, models.MaxNodes)), nodes, countHosts(w.nodes))
		given.CPUs = cmp.Or(given.CPUs, cpus)
		given.GPUs = cmp.Or(given.GPUs, p.gres(fieldAllocGRES, 1).GPUs)
	}
	asked.Nodes = cmp.Or(asked.Nodes, int(p.count(fieldReqNodes, models.MaxNodes)), given.Nodes, nodes)
	asked.CPUs = cmp.Or(asked.CPUs, models.CPUs(p.count(fieldReqCPUs, mostCPUs))*models.CPU, given.CPUs, cpus)
	given.Nodes, given.CPUs = cmp.Or(given.Nodes, asked.Nodes), cmp.Or(given.CPUs, asked.CPUs)
	if asked.GPUs == 0 {
		gres := p.gres(fieldReqGRES, max(given.Nodes, 1))
		asked.GPUs, asked.GPUType = gres.GPUs, gres.GPUType
	}
	if v[fieldReqTRES] == "" && !p.has(fieldReqGRES) {
		asked.GPUs = given.GPUs
		if !w.started && asked.CPUs > 0 && p.showsGPUs() {
			p.remark("Without ReqTRES, the GPUs of a job that never started are unknown and taken as none")
		}
	}
	if !w.started || v[fieldAllocTRES] == "" || v[fieldReqGRES] != "" {
		given.GPUs = cmp.Or(given.GPUs, asked.GPUs)
	}
	if given.Memory == 0 {
		given.Memory = cmp.Or(asked.Memory, p.reqMem(given))
	}
	if asked.Memory == 0 {
		asked.Memory = cmp.Or(p.reqMem(asked), given.Memory)
	}
	if given.GPUs == 0 && line.wantsGPUs && p.showsGPUs() {
		p.remark("SubmitLine asks for GPUs and the log shows none, so none are replayed: check AccountingStorageTRES")
	}

	w.held, w.request.Resources, w.request.Nodes = given.Resources, given.Resources, given.Nodes
	if given.GPUs > 0 {
		w.request.GPUType = cmp.Or(asked.GPUType, line.gpuType)
	}
	if asked.Resources != given.Resources || asked.Nodes != given.Nodes {
		o.Asked, o.AskedNodes = asked.Resources, asked.Nodes
	}
	if o.Exclusive {
		w.request.CPUs, w.request.GPUs = asked.CPUs, asked.GPUs
	}
	if o.Splits = line.spreads && !line.fixesNodes || given.Nodes > asked.Nodes; o.Splits && !w.started {
		w.request.Nodes = 0
	}
	if o.Only != "" && countHosts(o.Only) < max(given.Nodes, 1) {
		o.Only = ""
		p.unmodelled("--nodelist that names only some of the job's nodes")
	}
}

// tres reads a list such as "cpu=8,gres/gpu:a40=3,gres/gpu=3,mem=32G,node=1".
func (p *parser) tres(f field) (r models.Request) {
	var typed models.GPUs
	for item := range strings.SplitSeq(p.values[f], ",") {
		name, value, ok := strings.Cut(strings.TrimSpace(item), "=")
		var n int64
		var err error
		switch name, model, isTyped := strings.Cut(strings.ToLower(name), ":"); {
		case item == "":
		case !ok || name == "" || name[0]-'0' <= 9:
			p.bad(f, errors.New("is not a list like cpu=8,gres/gpu=2,mem=32G: "+exportAgain))
		case name == "cpu":
			n, err = parseCount(value, mostCPUs)
			r.CPUs = models.CPUs(n) * models.CPU
		case name == "node":
			n, err = parseCount(value, models.MaxNodes)
			r.Nodes = int(n)
		case name == "mem":
			r.Memory, err = parseMemory(value)
		case name == "gres/gpu":
			if n, err = parseCount(value, mostGPUs); isTyped {
				typed, r.GPUType = min(typed+models.GPUs(n)*models.GPU, models.MaxGPUs), strings.TrimPrefix(r.GPUType+"|"+model, "|")
			} else {
				r.GPUs = models.GPUs(n) * models.GPU
			}
		case name == "gres/gpumem" || name == "gres/gpuutil":
		case strings.HasPrefix(name, "gres/") || strings.HasPrefix(name, "license/") || strings.HasPrefix(name, "bb/"):
			p.unmodelled(name)
		}
		if err != nil {
			p.bad(f, fmt.Errorf("has %s, which %w", item, err))
		}
	}
	r.GPUs = cmp.Or(r.GPUs, typed)
	return r
}

// gres reads the list that Slurm had before 20.11, such as "gpu:v100:2", whose counts are for each of that many nodes.
func (p *parser) gres(f field, nodes int) (r models.Request) {
	for item := range strings.SplitSeq(p.values[f], ",") {
		item, perJob := strings.CutPrefix(strings.TrimPrefix(item, "PER_NODE:"), "PER_JOB:")
		name, model, n := parseGRES(item)
		if !perJob {
			n *= int64(nodes)
		}
		switch {
		case name == "" || name == "(null)":
		case name != "gpu" && name != "7696487": // some versions print the plugin's number
			p.unmodelled("gres/" + name)
		case n < 0 || n > mostGPUs-int64(r.GPUs.Whole()):
			p.bad(f, errors.New("is not a list like gpu:2 or gpu:v100:2"))
		default:
			r.GPUs, r.GPUType = r.GPUs+models.GPUs(n)*models.GPU, cmp.Or(r.GPUType, model)
		}
	}
	return r
}

// parseGRES reads name[:type][:count]. The count is negative if it is absurd.
func parseGRES(item string) (name, model string, count int64) {
	item, _, _ = strings.Cut(strings.ToLower(item), "(")
	parts := strings.Split(strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(item, "gres:"), "gres/"), "=", ":"), ":")
	name, parts, count = parts[0], parts[1:], 1
	if len(parts) > 0 {
		if n, ok := whole(parts[len(parts)-1]); ok {
			parts, count = parts[:len(parts)-1], n
		}
	}
	if len(parts) > 1 || count > mostGPUs || len(parts) == 1 && strings.HasPrefix(parts[0], "-") {
		count = -1
	}
	return name, strings.Join(parts, ":"), count
}

// reqMem returns the memory that ReqMem gives a job of that size. Before 21.08 it is for each node or each CPU.
func (p *parser) reqMem(size models.Request) models.Bytes {
	text, times := strings.TrimSuffix(p.values[fieldReqMem], "?"), int64(1)
	if text == "" {
		return 0
	}
	suffix := text[len(text)-1]
	if suffix == 'n' || suffix == 'c' {
		text, times = text[:len(text)-1], int64(max(size.Nodes, 1))
	}
	each, err := parseMemory(text)
	// Some databases keep the top bit of 32 that marks an amount as one for each CPU.
	if flag := models.Bytes(1<<31) * models.MiB; each >= flag && each < 2*flag {
		each, suffix = each-flag, 'c'
	}
	if suffix == 'c' {
		times = max(int64(size.CPUs/models.CPU), 1)
	}
	if err == nil && each > models.MaxMemory/models.Bytes(times) {
		err = quantity.ErrTooLarge
	}
	if err != nil {
		p.bad(fieldReqMem, err)
	}
	return each * models.Bytes(times)
}
