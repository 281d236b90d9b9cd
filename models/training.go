package models

import "time"

// Training is what a job does with its GPUs, where its trace says so. Any field may be zero.
type Training struct {
	// Model names what the job takes its speed from: a model such as "resnet50", or a profile such as "gavel/lm".
	Model string
	// Label is what a trace calls the job's model, where the recorded run time is meant to hold all the same.
	Label string
	// Batch is the samples of a step on each of the GPUs that the job asks for.
	Batch int
	// Steps is the job's work, in a trace that has no run times.
	Steps float64
	// MinGPUs and MaxGPUs, unless both 0, let a policy run the job on another number of whole GPUs.
	MinGPUs, MaxGPUs int
	// Deadline is when the job should have ended.
	Deadline Time
	// Weight is the job's claim under a fair policy. Zero is 1.
	Weight float64
	// Estimate is a predictor's guess at the run time.
	Estimate time.Duration
	Task
}

// Task makes a job an iterative computation over a data set, which a balancer spreads over the job's GPUs.
type Task struct {
	// DataSet names the input, which nodes keep in memory from one job to the next.
	DataSet string
	Input   Bytes
	// FlopsPerByte is the FP32 work for each input byte, in each iteration.
	FlopsPerByte float64
	// Skew is the deviation over the mean of the cost of blocks of input.
	Skew float64
}

// Elastic reports whether the job can run on several numbers of GPUs. t may be nil.
func (t *Training) Elastic() bool { return t != nil && t.MaxGPUs > 0 }
