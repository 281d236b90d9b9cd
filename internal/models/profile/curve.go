package profile

import "math"

// curve is the time of a training step in the form of Qiao et al. (OSDI 2021), section 3.2. Times are seconds.
type curve struct {
	// fixed and perSample give the time of one gradient.
	fixed, perSample float64
	// within and across are the synchronisation on one node and on several.
	within, across sync
	// overlap runs from 1, where gradient and synchronisation add up, to 10, where only the longer counts.
	overlap float64
}

// sync is the time that two GPUs take to synchronise, and what each further one adds.
type sync struct{ base, perGPU float64 }

func (c *curve) gradient(batch float64) float64 { return c.fixed + c.perSample*batch }

// step returns the time of a gradient of batch samples on each GPU, and its synchronisation.
func (c *curve) step(batch float64, gpus, nodes int) float64 {
	gradient := c.gradient(batch)
	if gpus <= 1 {
		return gradient
	}
	s := c.within
	if nodes > 1 {
		s = c.across
	}
	wait := s.base + s.perGPU*float64(gpus-2)
	return math.Pow(math.Pow(gradient, c.overlap)+math.Pow(wait, c.overlap), 1/c.overlap)
}

// rounded keeps 32 bits of x, because processors differ in the last digits of a power.
func rounded(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(math.Round(fraction*(1<<32)), exponent-32)
}
