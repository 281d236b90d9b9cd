package show

import "dryrack.example/dryrack/experiments/results"

func (p *page) effects(*results.Effects) {}
