package dp

// These numbers shape the search. They affect how good a law is found, never whether its bound holds.
const (
	// bandwidth is a chart's σ in units of its gap.
	bandwidth = 1.5
	// thinnest is the least variance of a cloud in any direction, as a share of its variance along the axes.
	thinnest = 1e-3
	// kernelPenalty and polynomialPenalty are the ridge on those features.
	kernelPenalty, polynomialPenalty = 0.1, 0.01
	// One in failingShare of a cloud's runs is taken from those that fail.
	failingShare = 8
	// firstPrice is the first price of each risk, in units of the cost's spread.
	firstPrice = 3.0
	// The disturbance of the controls in exploration shrinks from the first to the last, in recorded deviations.
	firstDisturbance, lastDisturbance = 0.4, 0.05
	// The effort of one round.
	roundStates, roundDraws, roundCentres = 768, 2, 64
)
