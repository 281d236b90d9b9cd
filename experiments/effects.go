package experiments

// Effects says what changes a job's run time.
type Effects struct{}

func (*Effects) fields() []textField { return nil }

func (e *Experiment) prepareEffects() error { return nil }
