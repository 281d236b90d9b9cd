package measure

import "dryrack.example/dryrack/sim"

// busyShare returns the share of a job's time in which its GPUs did not wait, and so drew more than their idle power.
func busyShare(o *sim.Outcome) float64 {
	var all, kept float64
	for cause, seconds := range o.GPUCosts {
		if all += seconds; sim.Cause(cause) < sim.Launch {
			kept += seconds
		}
	}
	if all == 0 {
		return 1
	}
	busy := o.GPUCosts[sim.Computing] + o.GPUCosts[sim.SharedGPU]
	if kept == 0 {
		return o.GPUCosts[sim.Lost] / all
	}
	// Work that was lost went as the rest did.
	return busy * (1 + o.GPUCosts[sim.Lost]/kept) / all
}
