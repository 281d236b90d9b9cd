package experiments

// Research holds the settings that research policies need.
type Research struct{}

func (*Research) fields() []textField { return nil }

func (e *Experiment) prepareResearch() error { return nil }
