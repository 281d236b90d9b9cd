package experiments_test

import (
	"context"
	"fmt"
	"log"

	"dryrack.example/dryrack/experiments"
)

func ExampleRun() {
	for _, policy := range []string{"fcfs", "easy"} {
		s := experiments.Scenario{File: "../examples/backfill.yaml", Policy: policy}
		r, err := experiments.Run(context.Background(), s, experiments.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: a mean wait of %.0f s\n", policy, r.MeanWait)
	}
	// Output:
	// fcfs: a mean wait of 2460 s
	// easy: a mean wait of 1605 s
}
