package results

// Effects is where the GPUs' time went, in a run whose jobs' speeds were modelled.
type Effects struct{}
