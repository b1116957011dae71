package saved

import (
	"bytes"
	"encoding/json"
)

// The JSON names, types and meanings in this file are the format, and never change. The Go names follow
// the planner's own structs, which explain each field. A field may be added if its zero value gives what files
// without it meant. Any other change takes a new Format, and code that converts the old one.

// Model describes a fitted model, apart from its runs.
type Model struct {
	// Problem is YAML, or empty.
	Problem string  `json:"problem"`
	Options options `json:"options"`
	Fit     fit     `json:"fit"`
	// Keys has one for each run held in memory.
	Keys       []uint64 `json:"keys"`
	Candidates bool     `json:"candidates"`
	// Stream is null, and Shards 0, if the runs held in memory are all.
	Stream *stream `json:"stream"`
	Shards int     `json:"shards"`
}

// MarshalBinary returns the model's part of a file.
func (m *Model) MarshalBinary() ([]byte, error) { return json.Marshal(m) }

// UnmarshalBinary refuses fields that it does not know: a newer release needs them to plan as it did.
func (m *Model) UnmarshalBinary(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(m)
}

type options struct {
	Estimator  string   `json:"estimator"`
	Confidence number   `json:"confidence"`
	Sigma      number   `json:"sigma"`
	Lambda     number   `json:"lambda"`
	Angles     []string `json:"angles"`
	Refine     bool     `json:"refine"`
	Seed       uint64   `json:"seed"`
}

type stream struct {
	Runs     int    `json:"runs"`
	Short    int    `json:"short"`
	Digest   uint64 `json:"digest"`
	Evidence int    `json:"evidence"`
}

type fit struct {
	Estimator string    `json:"estimator"`
	Reason    string    `json:"reason"`
	Wary      bool      `json:"wary"`
	Seed      uint64    `json:"seed"`
	Feedback  feedback  `json:"feedback"`
	Census    census    `json:"census"`
	Domain    *domain   `json:"domain"`
	MeanStart numbers   `json:"mean_start"`
	Stepwise  *stepwise `json:"stepwise"`
	Residual  *residual `json:"residual"`
}

type feedback struct {
	Detected    bool   `json:"detected"`
	Correlation number `json:"correlation"`
	State       string `json:"state"`
	Control     string `json:"control"`
}

type census struct {
	Logged   int `json:"logged"`
	Distinct int `json:"distinct"`
}

type domain struct {
	States   []span `json:"states"`
	Controls []span `json:"controls"`
	Starts   []span `json:"starts"`
	Radius   number `json:"radius"`
}

type span struct {
	Mean       number `json:"mean"`
	Deviation  number `json:"deviation"`
	Lo         number `json:"lo"`
	Hi         number `json:"hi"`
	Period     number `json:"period"`
	WrapCentre number `json:"wrap_centre"`
	Wraps      bool   `json:"wraps"`
	// Seen has a bit for each of 24 equal parts of [Lo, Hi].
	Seen uint32 `json:"seen"`
}

type stepwise struct {
	Inputs     []input   `json:"inputs"`
	Outputs    []output  `json:"outputs"`
	Hidden     numbers   `json:"hidden"`
	Refits     []numbers `json:"refits"`
	Deviations []numbers `json:"deviations"`
}

type input struct {
	// Kind counts from 0: state, control, difference of states, time, last increment, last control, earlier control.
	Kind     int    `json:"kind"`
	Variable int    `json:"variable"`
	Less     int    `json:"less"`
	Centre   number `json:"centre"`
	Scale    number `json:"scale"`
	Period   number `json:"period"`
	Mean     number `json:"mean"`
	Lo       number `json:"lo"`
	Hi       number `json:"hi"`
}

type output struct {
	Centre     number      `json:"centre"`
	Unit       number      `json:"unit"`
	Period     number      `json:"period"`
	WrapCentre number      `json:"wrap_centre"`
	Wraps      bool        `json:"wraps"`
	Mean       expansion   `json:"mean"`
	LogScale   expansion   `json:"log_scale"`
	Effects    []expansion `json:"effects"`
	Spread     numbers     `json:"spread"`
	AR         number      `json:"ar"`
	MA         number      `json:"ma"`
	Typical    number      `json:"typical"`
	Floor      number      `json:"floor"`
	Doubt      number      `json:"doubt"`
}

type expansion struct {
	Terms []term  `json:"terms"`
	Coefs numbers `json:"coefficients"`
}

// term is the product of its first Degree factors.
type term struct {
	Degree  int      `json:"degree"`
	Factors []factor `json:"factors"`
}

type factor struct {
	Input int `json:"input"`
	// Shape counts from 0: linear, hinge, bend, bump, ramp, sine, log.
	Shape int    `json:"shape"`
	Knot  number `json:"knot"`
	Width number `json:"width"`
}

type residual struct {
	Inputs      runInputs `json:"inputs"`
	Ridge       *ridge    `json:"ridge"`
	WrapCentres numbers   `json:"wrap_centres"`
	Draws       []numbers `json:"draws"`
}

type runInputs struct {
	Centre   numbers `json:"centre"`
	Weight   numbers `json:"weight"`
	Periods  numbers `json:"periods"`
	Controls int     `json:"controls"`
	Stride   int     `json:"stride"`
}

type ridge struct {
	Offset        numbers `json:"offset"`
	Sigma         number  `json:"sigma"`
	Centres       *matrix `json:"centres"`
	Whitener      *matrix `json:"whitener"`
	Level         numbers `json:"level"`
	LinearPenalty number  `json:"linear_penalty"`
	KernelPenalty number  `json:"kernel_penalty"`
	Coef          *matrix `json:"coefficients"`
	Root          *matrix `json:"root"`
	Count         int     `json:"count"`
}
