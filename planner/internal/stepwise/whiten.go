package stepwise

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
)

// offsetLeeway widens the prior of a steady disturbance that the controls made up for. Differences
// between runs, which that confounds, then count for nothing beside those within them.
const offsetLeeway = 50

// whitener turns a sequence along a run into innovations: the part of each step
// that the run's past does not predict, in units of its standard deviation.
// Least squares on whitened terms and targets is then maximum likelihood.
type whitener struct {
	*logged
	logScale, weight vexpr.Node // log s, and 1/s
	// counts is 0 at the steps that say nothing of this output, and fresh at those of them over which it is held.
	counts, fresh vexpr.Node
	// The innovations algorithm of ARMA(1,1) (Brockwell and Davis, section 5.3).
	correlated               bool
	ar, armaGain, armaWeight vexpr.Node
	// A Kalman filter on θ.
	effects, gains []vexpr.Node
	effectsWeight  vexpr.Node
}

func (l *logged) newWhitener(o *Output) *whitener {
	ar, ma := l.Const(o.AR), l.Const(o.MA)
	one := l.Const(1)
	w := &whitener{logged: l, counts: l.And(l.present, l.informative(o)), ar: ar, armaWeight: one, effectsWeight: one}
	w.logScale = l.logScale(o, each(o.LogScale.Coefs, l.Const))
	w.fresh = l.renewed(o)
	w.weight = l.Mul(l.Exp(l.Neg(w.logScale)), w.fresh)
	if o.correlated() {
		// η has unit variance; v is the variance of the next innovation over that of the driving noise.
		w.correlated = true
		power := l.FMA(ma, ma, one)
		stationary := l.Div(l.FMA(l.Scale(2, ar), ma, power), l.Sub(one, l.Mul(ar, ar)))
		v := l.Carry(stationary)
		w.armaGain = l.Div(ma, v)
		w.armaWeight = l.Sqrt(l.Div(stationary, v))
		w.advance(v, l.Sub(power, l.Mul(ma, w.armaGain)))
	}
	w.effects = each(o.Effects, func(e Expansion) vexpr.Node { return w.filter(l.expand(e)) })
	spread := slices.Clone(o.Spread)
	if l.model.Hints.Offset && len(spread) > 0 {
		spread[0] *= offsetLeeway
	}
	w.trackEffects(spread)
	return w
}

// keep returns v where the step counts, and 0 elsewhere.
func (w *whitener) keep(v vexpr.Node) vexpr.Node { return w.Select(w.counts, v, w.Const(0)) }

// advance sets what a carry is at the next reading. The noise of a held reading keeps time by its renewals.
func (w *whitener) advance(carry, next vexpr.Node) { w.Next(carry, w.Select(w.fresh, next, carry)) }

// previous returns v as it was at the reading before, and 0 at the first.
func (w *whitener) previous(v vexpr.Node) vexpr.Node {
	last := w.Carry(w.Const(0))
	w.advance(last, v)
	return last
}

// trackEffects carries P, the covariance of θ given the run so far, and sets the gains P·g / (1 + gᵀP·g).
func (w *whitener) trackEffects(spread []float64) {
	q := len(w.effects)
	p := make([]vexpr.Node, q*q)
	for a := range q {
		for b := range a + 1 {
			p[a*q+b] = w.Carry(w.Const(spread[a*q+b]))
			p[b*q+a] = p[a*q+b]
		}
	}
	pg := make([]vexpr.Node, q)
	for a := range q {
		pg[a] = w.dot(p[a*q:], w.effects)
	}
	w.effectsWeight = w.Div(w.Const(1), w.Sqrt(w.Add(w.Const(1), w.Abs(w.dot(pg, w.effects)))))
	w.gains = each(pg, func(v vexpr.Node) vexpr.Node { return w.Mul(v, w.effectsWeight) })
	for a := range q {
		for b := range a + 1 {
			w.Next(p[a*q+b], w.Sub(p[a*q+b], w.Mul(w.gains[a], w.gains[b])))
		}
	}
}

func (f *frame) dot(a, b []vexpr.Node) vexpr.Node {
	sum := f.Const(0)
	for i := range b {
		sum = f.FMA(a[i], b[i], sum)
	}
	return sum
}

// filter removes the noise's size and its correlation in time, but not the hidden parameters.
func (w *whitener) filter(v vexpr.Node) vexpr.Node {
	v = w.Mul(v, w.weight)
	if w.correlated {
		expected := w.Carry(w.Const(0))
		surprise := w.Sub(v, expected)
		w.advance(expected, w.FMA(w.armaGain, surprise, w.Mul(w.ar, v)))
		v = w.Mul(surprise, w.armaWeight)
	}
	return w.keep(v)
}

// whiten returns the innovations of v.
func (w *whitener) whiten(v vexpr.Node) vexpr.Node {
	innovation, _ := w.track(v)
	return innovation
}

// track returns the innovations of v, and the mean of θ given v's earlier steps.
func (w *whitener) track(v vexpr.Node) (innovation vexpr.Node, theta []vexpr.Node) {
	theta = each(w.effects, func(vexpr.Node) vexpr.Node { return w.Carry(w.Const(0)) })
	v = w.filter(v)
	for r, effect := range w.effects {
		v = w.Sub(v, w.Mul(theta[r], effect))
	}
	v = w.Mul(v, w.effectsWeight)
	for r := range theta {
		w.Next(theta[r], w.FMA(w.gains[r], v, theta[r]))
	}
	return v, theta
}

// logVariance returns the logarithm of this step's variance given the past.
func (w *whitener) logVariance() vexpr.Node {
	return w.keep(w.Scale(2, w.Sub(w.logScale, w.Log(w.Mul(w.armaWeight, w.effectsWeight)))))
}

// sizeResponse returns the working response of one scoring step for log s:
// log s + ψ(e), with ψ(e) = log(e² + ½) scaled to slope 1 and mean 0 for normal e.
// E ψ is constant exactly when s is right, whatever the noise's distribution,
// and the logarithm tames heavy tails.
func (w *whitener) sizeResponse(innovation vexpr.Node) vexpr.Node {
	return w.keep(w.Add(w.logScale, w.sizeScore(innovation)))
}

func (w *whitener) sizeScore(e vexpr.Node) vexpr.Node {
	const mean, slope = 0.1116, 0.9087
	return w.keep(w.FMA(w.Log(w.FMA(e, e, w.Const(0.5))), w.Const(1/slope), w.Const(-mean/slope)))
}
