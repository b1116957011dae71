package problem

// Columns names the bookkeeping columns of a log, where they are not "run" and "step".
type Columns struct {
	Run  string `yaml:"run,omitempty"`
	Step string `yaml:"step,omitempty"`
	// Time is a clock, which orders the rows of a log that has no step column.
	Time string `yaml:"time,omitempty"`
	// Group tells which runs belong together, such as those of one day, and so are not independent.
	Group string `yaml:"group,omitempty"`
	// Done lists flags. A row in which one is true is the last of its run.
	Done []string `yaml:"done,flow,omitempty"`
	// Controls is PreviousControls where a row holds the controls that led to its state, not those applied from it.
	Controls string `yaml:"controls,omitempty"`
}

// PreviousControls is the value of Columns.Controls for controls that are logged a row late.
const PreviousControls = "previous"
