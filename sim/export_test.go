package sim

// UseBands has c keep its demands in bands, however few they are.
func (c *Cluster) UseBands() { c.fewDemands = 0 }
