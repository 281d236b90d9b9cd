package device_test

import (
	"context"
	"fmt"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// OneEach gives every GPU one sub-task, and leaves its input there.
type OneEach struct{}

func (OneEach) Plan(r *device.Run) {
	if r.Iteration() == 0 {
		r.Cut(len(r.GPUs()))
		for g := range r.GPUs() {
			r.Reserve(g, r.Available(g))
		}
	}
	r.Settle()
}

func (OneEach) Dispatch(r *device.Run) {
	for g := 0; g < len(r.GPUs()) && len(r.Ended()) == 0; g++ {
		r.Issue(device.DepthFirst, device.SubTask{GPU: g, Stream: 1, Pieces: []int{g}})
	}
}

func ExampleBalancer() {
	config := device.Config{Cluster: models.Grid(1, 2), Balancer: func() device.Balancer { return OneEach{} }}
	// Each GPU copies 12 GB at 12 GB/s, and does 9.3 TFLOP at 9.3 TFLOPS in each iteration.
	job := device.Job{Task: device.Task{Iterations: 1000, Input: 24e9, FlopsPerByte: 775, Kernels: 1}}
	pace, err := device.Measure(context.Background(), config, job)
	fmt.Println(pace.First.Round(time.Millisecond), pace.Steady.Round(time.Millisecond), pace.Settling, err)
	// Output: 2s 1s 0s <nil>
}
