package policies

// external returns the policies that run in another process.
func external() []Entry { return nil }
