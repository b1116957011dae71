package dp

// These numbers shape the search. They affect how good a law is found, never whether its bound holds.
const (
	// bandwidth is a chart's σ, and trusted how far from a centre its values are believed, both in units of its gap:
	// the greatest distance from a state of its cloud to the nearest centre, or leastGap.
	bandwidth, trusted, leastGap = 1.2, 0.9, 0.02
	// thinnest is the least variance of a cloud in any direction, as a share of its variance along the axes.
	thinnest = 1e-3
	// kernelPenalty and polynomialPenalty are the ridge on those features.
	kernelPenalty, polynomialPenalty = 0.2, 0.01
	// caution is an action's handicap, in units of its Q's misfit.
	caution = 0.8
	// One in failingShare of a cloud's runs is taken from those that fail.
	failingShare = 8
	// firstPrice and mostPrice are prices of risk in units of the cost's spread, and firstPull the bowl's weight in units of the price.
	firstPrice, mostPrice, firstPull = 3.0, 100.0, 0.05
	// The disturbance of the controls is in recorded deviations. It grows after a round that gave a better law, and otherwise shrinks.
	firstDisturbance, leastDisturbance, grow, shrink = 0.3, 0.03, 1.2, 0.65
	// The effort of one round.
	roundStates, roundDraws, roundCentres = 512, 2, 56
)
