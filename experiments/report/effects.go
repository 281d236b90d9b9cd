package report

func (r *run) addEffects(p *page, d *digest) error { return nil }
