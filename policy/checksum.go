package policy

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// summed lists the fields that the checksum covers: how the policy acts, and what it promises.
// A user's own fields are free to change.
var summed = []string{
	"states", "controls", "exogenous", "preview", "ongoing", "horizon", "limits", "mixture",
	"confidence", "cost", "constraints", "starts", "problem",
}

// checksum returns the SHA-256 of a file's summed fields, as compact JSON with sorted keys.
// It depends on the values alone, so that it survives any tool that saves JSON faithfully.
func checksum(file []byte) (string, error) {
	var fields map[string]any
	if err := json.Unmarshal(file, &fields); err != nil {
		return "", err
	}
	covered := map[string]any{}
	for _, name := range summed {
		if value, ok := fields[name]; ok {
			covered[name] = value
		}
	}
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(unsignZeros(covered))
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

// unsignZeros turns each −0 in a JSON value into 0, as Python and JavaScript do in saving it.
func unsignZeros(value any) any {
	switch v := value.(type) {
	case float64:
		return choose(v == 0, 0, v)
	case []any:
		for i := range v {
			v[i] = unsignZeros(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = unsignZeros(v[name])
		}
	}
	return value
}
