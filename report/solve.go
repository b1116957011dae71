package report

import (
	"context"
	"fmt"
	"strconv"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/report/figure"
	"example.com/planner/system"
)

// mostShown is how many constraints, or entries of a mixture, get a picture of their own.
const mostShown = 6

// Solve reports a result of m.Plan. It plans again at a few other deltas, to show what safety costs.
func Solve(ctx context.Context, m *planner.Model, r *planner.Result) (*Page, error) {
	page := &Page{
		Title: "Policy from logs",
		Summary: fmt.Sprintf("Every number here is estimated from logs by the %s estimator, not measured on fresh runs. "+
			"Start: %s.", r.Policy.Estimator, r.Policy.From),
		Facts:   solveFacts(r),
		Details: []Table{mixtureTable(r.Policy), evidenceTable(r)},
		Notes:   append([]string(nil), r.Notes...),
	}
	for _, finding := range r.Findings {
		page.Notes = append(page.Notes, finding.String())
	}
	if r.Backtest != nil && len(r.Backtest.Bands) > 0 {
		page.Details = append(page.Details, bandsTable(r.Backtest))
	}
	direct := r.Policy.Estimator == string(planner.Direct)
	if direct {
		page.notef("The direct estimator predicts no paths and bounds no risk, " +
			"so this policy may fail more often than delta.")
	}
	groups := entryGroups(r.Policy)
	if !direct {
		paths, err := m.Paths(ctx, r.Problem, r.Policy, RunsToDraw(r.Problem))
		if err != nil {
			return nil, err
		}
		for i := range groups {
			groups[i].Runs = paths[i]
		}
	}
	const source = "Predicted runs: each entry of the mixture, replayed in the scenarios of logged runs."
	if err := page.addBehaviour(ctx, r.Problem, groups, source); err != nil {
		return nil, err
	}
	if len(r.Problem.Constraints) == 0 {
		return page, nil
	}
	tradeOff, err := tradeOffFigure(ctx, m, r)
	if err != nil {
		return nil, err
	}
	page.Figures = append(page.Figures, cloudFigure(r), tradeOff)
	if r.Backtest != nil && len(r.Backtest.Failures) > 0 {
		page.Figures = append(page.Figures, backtestFigure(r.Backtest.Failures))
	}
	return page, nil
}

// entryGroups returns a group for each of a policy's first entries, which holds its controls if it is a plan.
func entryGroups(m *policy.Mixed) (groups []Group) {
	for i, entry := range m.Mixture[:min(len(m.Mixture), mostShown)] {
		label := fmt.Sprintf("%s: %s", percent(entry.Weight), entryName(entry, i))
		group := Group{Label: label, Color: figure.Hue(i)}
		if !m.Closed() {
			group.Runs = system.Entries(m).Select([]int{i})
		}
		groups = append(groups, group)
	}
	return groups
}

func entryName(entry policy.Entry, i int) string {
	if entry.Law != nil {
		return fmt.Sprintf("feedback law %d", i+1)
	}
	if entry.Candidate == nil {
		return fmt.Sprintf("refined plan %d", i+1)
	}
	return fmt.Sprintf("candidate %v", entry.Candidate)
}

func solveFacts(r *planner.Result) []Fact {
	facts := []Fact{{
		Label: "Expected cost", Value: number(r.Policy.Cost),
		Detail: fmt.Sprintf("a mixture of %d of %d candidates", len(r.Policy.Mixture), r.Candidates),
	}}
	for _, c := range r.Policy.Constraints {
		facts = append(facts, riskFact(c, r.Policy.Confidence), Fact{
			Label: fmt.Sprintf("Price of risk in “%s”", c.Name), Value: fmt.Sprintf("%.3g", perPoint(c.Price)),
			Detail: "cost saved by one more percentage point of delta",
		})
	}
	if r.Logger != nil && r.Logger.Cost != nil {
		logger := Fact{Label: "The logger's own cost", Value: number(*r.Logger.Cost), Detail: "from its own starts"}
		for k, c := range r.Problem.Constraints {
			logger.Detail += fmt.Sprintf("; %s failed “%s”", percent(r.Logger.Risk[k]), c.Name)
		}
		facts = append(facts, logger)
	}
	evidence := Fact{Label: "Evidence", Value: fmt.Sprintf("%d runs", r.Runs.Independent)}
	evidence.Detail = fmt.Sprintf("independent, from %d logged", r.Runs.Logged)
	return append(facts, evidence)
}

func riskFact(c policy.Constraint, confidence float64) Fact {
	bound := "no bound"
	if c.RiskBound != nil {
		bound = fmt.Sprintf("at most %s at %.6g%% confidence", percent(*c.RiskBound), 100*confidence)
	}
	return Fact{
		Label: fmt.Sprintf("Estimated risk of “%s”", c.Name), Value: percent(c.Risk),
		Detail: bound + "; delta is " + percent(c.Delta), Alarm: c.RiskBound == nil,
	}
}

func mixtureTable(m *policy.Mixed) Table {
	table := Table{"The mixture: draw one entry before each run", [][]string{{"entry", "weight"}}}
	for i, entry := range m.Mixture {
		table.Rows = append(table.Rows, []string{entryName(entry, i), percent(entry.Weight)})
	}
	return table
}

func evidenceTable(r *planner.Result) Table {
	return Table{"Evidence", [][]string{
		{"what", "found"},
		{"the model", r.Model},
		{"feedback in the log", r.Feedback.String()},
		{"runs that end before the horizon", strconv.Itoa(r.Runs.Short)},
		{"of those, counted as failures of every plan", strconv.Itoa(r.Runs.Lost)},
		{"candidates outside the data's support", strconv.Itoa(r.SetAside.OutsideData)},
		{"candidates outside the bounds on the controls", strconv.Itoa(r.SetAside.OutsideBounds)},
		{"candidates with an undefined cost", strconv.Itoa(r.SetAside.UndefinedCost)},
	}}
}
