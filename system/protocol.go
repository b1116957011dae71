package system

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"example.com/planner/trajectory"
)

// appendRequest writes the line that asks a Process for one step. What is not finite is null.
func appendRequest(line []byte, t int, seeds []uint64, states []string, x trajectory.Batch, drive []string, u trajectory.Batch) []byte {
	seedList, _ := json.Marshal(seeds) // numbers and strings always encode
	line = fmt.Appendf(line, `{"t":%d,"seeds":%s,"values":{`, t, seedList)
	columns := slices.Concat(x.Cols, u.Cols)
	for k, name := range slices.Concat(states, drive) {
		key, _ := json.Marshal(name)
		line = append(append(line, key...), ":["...)
		for _, v := range columns[k] {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				line = append(line, "null,"...)
			} else {
				line = append(strconv.AppendFloat(line, v, 'e', -1, 64), ',')
			}
		}
		line = append(line[:len(line)-1], "],"...)
	}
	return append(line[:len(line)-1], "}}\n"...)
}

// notFinite matches what Python's json module writes for such numbers, though JSON has no word for them.
var notFinite = regexp.MustCompile(`-?\b(?:NaN|Infinity)\b(\s*[,\]])`)

// readReply fills next from a Process's answer. null is NaN.
func readReply(line []byte, states []string, next trajectory.Batch) error {
	if bytes.Contains(line, []byte("NaN")) || bytes.Contains(line, []byte("Infinity")) {
		line = notFinite.ReplaceAll(line, []byte("null$1"))
	}
	var reply struct {
		Next  map[string][]*float64
		Error string
	}
	if err := json.Unmarshal(line, &reply); err != nil {
		return fmt.Errorf(`its answer %.60q is not {"next": {STATE: [numbers]}}; print anything else to standard error`, line)
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	for k, name := range states {
		column := next.Cols[k]
		if got := len(reply.Next[name]); got != len(column) {
			return fmt.Errorf("its answer has %d values of %q for %d runs; give every state of every run", got, name, len(column))
		}
		for i, v := range reply.Next[name] {
			column[i] = math.NaN()
			if v != nil {
				column[i] = *v
			}
		}
	}
	return nil
}
