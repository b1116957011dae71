package lockstep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// request is one step of every run. States is indexed [run][state], and Exogenous [run][steps ahead][signal].
type request struct {
	Reset     bool         `json:"reset"`
	States    [][]number   `json:"states"`
	Exogenous [][][]number `json:"exogenous"`
}

// number is a float64 that refuses null, which JSON would otherwise read as 0.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return fmt.Errorf("%.40s is not a finite number", text)
	}
	*n = number(v)
	return nil
}

func appendNumbers(dst []float64, numbers []number) []float64 {
	for _, n := range numbers {
		dst = append(dst, float64(n))
	}
	return dst
}

const shape = `write one JSON object of finite numbers, with a row for each run, ` +
	`such as {"reset": true, "states": [[0.5, 2]]}`

func parse(line []byte) (*request, error) {
	r, decoder := new(request), json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("the %s in %q is out of place; %s", wrong.Value, wrong.Field, shape)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; %s", err, shape)
	case decoder.InputOffset() < int64(len(line)):
		return nil, errors.New("more follows the first object; " + shape)
	case len(r.States) == 0:
		return nil, errors.New(`there are no "states"; ` + shape)
	case len(r.Exogenous) > 0 && len(r.Exogenous) != len(r.States):
		return nil, fmt.Errorf(`"exogenous" has %d runs, and "states" has %d`, len(r.Exogenous), len(r.States))
	}
	return r, nil
}
