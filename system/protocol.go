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

// batchSizes counts the runs of a request, and of the one before it.
type batchSizes struct{ sent, before int }

// padded returns values with the last repeated up to a size.
func padded[T any](values []T, size int) []T {
	return append(slices.Clip(values), slices.Repeat(values[len(values)-1:], size-len(values))...)
}

// appendRequest writes the line that asks a Process for one step of so many runs. What is not finite is null.
func appendRequest(line []byte, t, runs int, seeds []uint64, names []string, columns [][]float64) []byte {
	seedList, _ := json.Marshal(padded(seeds, runs)) // numbers and strings always encode
	line = fmt.Appendf(line, `{"t":%d,"seeds":%s,"values":{`, t, seedList)
	for k, name := range names {
		key, _ := json.Marshal(name)
		line = append(append(line, key...), ":["...)
		for _, v := range padded(columns[k], runs) {
			if !isFinite(v) {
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
func readReply(line []byte, sizes batchSizes, states []string, next trajectory.Batch) error {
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
		column, got := next.Cols[k], len(reply.Next[name])
		if got > 0 && got == sizes.before {
			return fmt.Errorf("its answer has the %d runs of the request before, not the %d of this one; "+
				"print exactly one line for each request", got, sizes.sent)
		}
		if got != sizes.sent {
			return fmt.Errorf("its answer has %d values of %q for %d runs; give every state of every run",
				got, name, sizes.sent)
		}
		for i, v := range reply.Next[name][:len(column)] {
			column[i] = math.NaN()
			if v != nil {
				column[i] = *v
			}
		}
	}
	return nil
}
