package pipe

func init() { mostIdleTurns = 1000 }
