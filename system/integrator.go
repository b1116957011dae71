package system

import (
	"fmt"
	"strings"

	"example.com/planner/problem"
)

func init() {
	for _, n := range []int{1, 3, 4, 5, 6, 7, 8} {
		name, description := chainOf(n)
		Register(name, func() (*System, error) { return Integrator(n) })
		Describe(name, description)
	}
}

func chainOf(n int) (name, description string) {
	return fmt.Sprint("integrator", n), fmt.Sprint("The integrator with a chain of ", n)
}

// Integrator returns the built-in integrator with a chain of n states, x1 to xn, each
// the rate of the one before. The states after x1 start at 0 and share the boxes of x2.
func Integrator(n int) (*System, error) {
	if n < 1 {
		return nil, fmt.Errorf("a chain of %d integrators is too short: it needs at least 1", n)
	}
	double, err := Open("integrator")
	if err != nil {
		return nil, err
	}
	d, task := double.Definition, double.Task.Clone()
	d.Name, d.Description = chainOf(n)
	d.Task = task
	d.States = nil
	d.Start, d.Next = map[string]string{}, map[string]string{}
	stay, reach, start := problem.Box{}, problem.Box{}, map[string]float64{}
	settle := &task.Constraints[0]
	for i := 1; i <= n; i++ {
		name, like := fmt.Sprint("x", i), fmt.Sprint("x", min(i, 2))
		terms, factorial := []string{name}, 1.0
		for k := 1; i+k <= n+1; k++ {
			rate := fmt.Sprint("x", i+k)
			if i+k > n {
				rate = "u"
			}
			factorial *= float64(k)
			terms = append(terms, fmt.Sprintf("dt^%d / %g * %s", k, factorial, rate))
		}
		d.States = append(d.States, name)
		d.Start[name] = double.Start[like]
		d.Next[name] = strings.Join(terms, " + ") + " + normal(0, noise)"
		stay[name] = settle.Stay[0].Box[like]
		reach[name] = settle.Reach[0].Box[like]
		start[name] = task.Start[like]
	}
	task.States, task.Start = d.States, start
	settle.Stay, settle.Reach = []problem.Region{{Box: stay}}, []problem.Region{{Box: reach}}
	return New(d)
}
