package sim

// Declarer is a Policy that learns only during its run whether it is an oracle, as one in another process does.
type Declarer interface {
	// DeclaredOracle must stay true once it is.
	DeclaredOracle() bool
}

// IsOracle reports whether p may see true run times. For a Declarer, ask after its run.
func IsOracle(p Policy) bool {
	if d, ok := p.(Declarer); ok {
		return d.DeclaredOracle()
	}
	_, ok := p.(Oracle)
	return ok
}

// Declare asks the policy again whether it is an oracle. A Declarer calls it when its answer has changed.
func (c *Cluster) Declare() { c.oracle = IsOracle(c.config.Policy) }
