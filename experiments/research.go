package experiments

import "dryrack.example/dryrack/sim"

// Research holds the settings that research policies need.
type Research struct{}

func (*Research) fields() []textField { return nil }

func (e *Experiment) prepareResearch() error { return nil }

func (e *Experiment) profilePacer() sim.Pacer { return nil }
