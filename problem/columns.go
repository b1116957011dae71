package problem

// Columns names the bookkeeping columns of a log, where they are not "run" and "step".
type Columns struct {
	Run  string `yaml:"run,omitempty"`
	Step string `yaml:"step,omitempty"`
	// Time is a clock, which orders the rows of a log that has no step column.
	Time string `yaml:"time,omitempty"`
}
