package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// weightSlack lets weights be written to six decimals.
const weightSlack = 1e-6

// Validate checks that the weights are a distribution, and that all entries are of one kind and can be run.
func (m *Mixed) Validate() error {
	switch {
	case len(m.Controls) == 0 || repeats(m.Controls):
		return errors.New(`"controls" must name each control once`)
	case repeats(m.States) || repeats(m.Exogenous):
		return errors.New(`"states" and "exogenous" must name each signal once`)
	case m.Closed() && m.Horizon() < 1:
		return errors.New(`"horizon" (Steps) must be given for laws whose table has no row for each step`)
	case len(m.Mixture) == 0 || m.Horizon() == 0:
		return errors.New(`"mixture" must hold at least one entry with controls "u" or a "law"`)
	case m.Ongoing && !m.Closed():
		return errors.New(`plans end, so they cannot be "ongoing"`)
	}
	err := cmp.Or(checkRanges(`"limits"`, m.Limits, m.Controls), checkRanges(`"starts"`, m.Starts, m.States))
	if err != nil {
		return err
	}
	total := 0.0
	for i, entry := range m.Mixture {
		if err := m.validateEntry(entry); err != nil {
			return fmt.Errorf("mixture[%d]: %w", i, err)
		}
		total += entry.Weight
	}
	if math.Abs(total-1) > weightSlack {
		return fmt.Errorf("the weights of the mixture add up to %v, and must add up to 1", total)
	}
	return nil
}

func (m *Mixed) validateEntry(e Entry) error {
	switch {
	case !(e.Weight >= 0):
		return fmt.Errorf("the weight is %v, and must not be negative", e.Weight)
	case (e.Law != nil) != m.Closed() || e.Law != nil && len(e.U) > 0:
		return errors.New(`either all entries have "u", or all have a "law"`)
	case e.Law != nil:
		return m.validateLaw(e.Law)
	}
	return m.validateSequence(e)
}

func (m *Mixed) validateLaw(l *Law) error {
	switch {
	case l.States != len(m.States) || len(l.Controls) != len(m.Controls):
		return fmt.Errorf("the law has %d states and %d controls, but the policy names %d and %d",
			l.States, len(l.Controls), len(m.States), len(m.Controls))
	case l.Exogenous != len(m.Exogenous) || l.Exogenous > 0 && l.Preview != m.Preview:
		return fmt.Errorf("the law sees %d exogenous signals %d steps ahead, but the policy has %d and %d",
			l.Exogenous, l.Preview, len(m.Exogenous), m.Preview)
	case l.rows() > 1 && l.rows() < m.Horizon():
		return fmt.Errorf("the law's table has %d rows, and needs one, or one for each of %d steps",
			l.rows(), m.Horizon())
	}
	if err := l.validate(); err != nil {
		return fmt.Errorf("the law: %w", err)
	}
	return nil
}

func (m *Mixed) validateSequence(e Entry) error {
	if len(e.U) != m.Horizon() {
		return fmt.Errorf("u has %d rows, but the first entry has %d", len(e.U), m.Horizon())
	}
	for t, row := range e.U {
		if len(row) != len(m.Controls) || !allFinite(row) {
			return fmt.Errorf("u[%d] is %v, and must be %d finite numbers, one per control", t, row, len(m.Controls))
		}
	}
	if len(e.Envelope) > 0 && len(e.Envelope) < len(e.U) {
		return fmt.Errorf("envelope has %d rows, but u has %d", len(e.Envelope), len(e.U))
	}
	for t, row := range e.Envelope {
		if len(row) == 0 {
			return fmt.Errorf("envelope[%d] is empty", t)
		}
		if err := checkRanges(fmt.Sprintf("envelope[%d]", t), row, m.States); err != nil {
			return err
		}
	}
	return nil
}

// checkRanges accepts no ranges, or one for each name.
func checkRanges(field string, ranges [][2]float64, names []string) error {
	improper := func(r [2]float64) bool { return !allFinite(r[:]) || r[0] > r[1] }
	if len(ranges) > 0 && len(ranges) != len(names) || slices.ContainsFunc(ranges, improper) {
		return fmt.Errorf("%s is %v, and must be a finite [low, high] for each of %q", field, ranges, names)
	}
	return nil
}

func repeats(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names)
}
