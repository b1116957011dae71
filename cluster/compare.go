package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/compare"
	"example.com/planner/compare/methods"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// comparison is the task of comparing methods, one to a shard.
type comparison struct {
	System  pinned
	Methods []string
	// Problem is YAML, and stands in for the one in Options.
	Problem string
	Options compare.Options
}

// compared is one shard's result, with its problem likewise.
type compared struct {
	Result  *compare.Result
	Problem string
}

func labelOf(m compare.Method) string {
	return fmt.Sprintf("%s (%s, %s loop)", m.Name, m.Model, m.Loop)
}

// Compare is compare.Run for built-in methods, each prepared and put through its trials by one worker.
func (c *Cluster) Compare(
	ctx context.Context, s Simulator, chosen []compare.Method, o compare.Options,
) (*compare.Result, error) {
	if len(chosen) == 0 {
		return nil, errors.New("there are no methods to compare")
	}
	task := comparison{Options: o}
	for _, method := range chosen {
		task.Methods = append(task.Methods, labelOf(method))
	}
	var err error
	if task.System, err = s.pin(); err == nil && o.Problem != nil {
		task.Options.Problem = nil
		task.Problem, err = o.Problem.YAML()
	}
	if err != nil {
		return nil, err
	}
	j, err := c.newJSONJob("compare", task, len(chosen))
	if err != nil {
		return nil, err
	}
	var whole compared
	for data, err := range j.results(ctx) {
		var part compared
		if err := cmp.Or(err, gob.NewDecoder(bytes.NewReader(data)).Decode(&part)); err != nil {
			return nil, err
		}
		if whole.Result != nil {
			part.Result.Methods = append(whole.Result.Methods, part.Result.Methods...)
		}
		whole = part
	}
	j.forget()
	whole.Result.Problem, err = problem.Parse([]byte(whole.Problem))
	return whole.Result, err
}

func compareShard(ctx context.Context, _ folder, data []byte, index int, _ []byte) ([]byte, error) {
	var task comparison
	err := json.Unmarshal(data, &task)
	if err == nil && task.Problem != "" {
		task.Options.Problem, err = problem.Parse([]byte(task.Problem))
	}
	if err != nil {
		return nil, err
	}
	method := slices.DeleteFunc(methods.All(), func(m compare.Method) bool { return labelOf(m) != task.Methods[index] })
	if len(method) == 0 {
		return nil, fmt.Errorf("%s is not a built-in method, and workers have no others", task.Methods[index])
	}
	var out compared
	if err := task.System.use(func(s *system.System) (err error) {
		out.Result, err = compare.Run(ctx, s, method, task.Options)
		return err
	}); err != nil {
		return nil, err
	}
	if out.Problem, err = out.Result.Problem.YAML(); err != nil {
		return nil, err
	}
	out.Result.Problem = nil
	var encoded bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(out)
	return encoded.Bytes(), err
}
