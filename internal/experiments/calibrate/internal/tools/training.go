package tools

import "dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"

func readTensorFlow(o *output) {
	model, totals := o.find(`^\s*Model:\s+(\S+)`), o.findAll(`total images/sec: +(\d+[.,]\d\d)`)
	global, each := o.findAll(`Batch size:\s+(\d+) global`), o.findAll(`(\d+)(?:\.0)? per device`)
	if model == nil || len(totals) == 0 || len(global) == 0 || len(each) == 0 {
		o.cutOff("its model, its batch size or its total")
		return
	} else if mode := o.find(`^\s*Mode:\s+(\S+)`); mode != nil && mode[1] != "training" && mode[1] != "BenchmarkMode.TRAIN" {
		o.fail(0, "is of the mode %s, not of training", mode[1])
	}
	for _, pattern := range []string{`^\s*Model:\s+(\S+)`, `Batch size:\s+(\d+) global`} {
		all := o.findAll(pattern)
		for _, m := range all {
			if m.groups[1] != all[0].groups[1] {
				o.fail(m.line, "holds several different runs: give each in a file of its own")
			}
		}
	}
	job := evidence.Job{Source: o.source, Model: model[1], Batch: o.count(each[0].line, each[0].groups[1])}
	job.GPUs = max(o.count(global[0].line, global[0].groups[1])/job.Batch, 1)
	for _, m := range totals { // under Horovod every rank prints the total
		job.Rates = append(job.Rates, o.number(m.line, m.groups[1]))
	}
	o.Jobs = append(o.Jobs, job)
}
