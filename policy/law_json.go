package policy

import (
	"encoding/json"
	"errors"
	"math"
)

// storedLaw is a law as a file holds it.
type storedLaw struct {
	States    int    `json:"states"`
	Exogenous int    `json:"exogenous"`
	Preview   int    `json:"preview"`
	Row       int    `json:"row"`
	Table     packed `json:"table"`
	Constants packed `json:"constants"`
	// Code holds, for each instruction, its operation, the number of its arguments, and those.
	Code     packed     `json:"code"`
	Controls []Register `json:"controls"`
	Outside  Register   `json:"outside"`
	Next     []Register `json:"next,omitempty"`
}

// MarshalJSON packs the law's numbers.
func (l *Law) MarshalJSON() ([]byte, error) {
	var code packed
	for _, in := range l.Code {
		code = append(code, float64(in.Op), float64(len(in.Args)))
		for _, r := range in.Args {
			code = append(code, float64(r))
		}
	}
	return json.Marshal(storedLaw{
		States: l.States, Exogenous: l.Exogenous, Preview: l.Preview, Row: l.Row,
		Table: l.Table, Constants: l.Constants, Code: code,
		Controls: l.Controls, Outside: l.Outside, Next: l.Next,
	})
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (l *Law) UnmarshalJSON(data []byte) error {
	var s storedLaw
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	code, err := instructions(s.Code)
	*l = Law{
		States: s.States, Exogenous: s.Exogenous, Preview: s.Preview, Row: s.Row,
		Table: s.Table, Constants: s.Constants, Code: code,
		Controls: s.Controls, Outside: s.Outside, Next: s.Next,
	}
	return err
}

var errCode = errors.New(`a law's "code" is not a list of instructions`)

func instructions(code packed) ([]Instruction, error) {
	words := make([]Register, len(code))
	for i, v := range code {
		words[i] = Register(v)
		if float64(words[i]) != v {
			return nil, errCode
		}
	}
	var all []Instruction
	for len(words) >= 2 {
		op, count, rest := words[0], int(words[1]), words[2:]
		if op < 0 || op > math.MaxUint8 || count < 0 || count > len(rest) {
			return nil, errCode
		}
		all = append(all, Instruction{Op(op), rest[:count:count]})
		words = rest[count:]
	}
	if len(words) > 0 {
		return nil, errCode
	}
	return all, nil
}
