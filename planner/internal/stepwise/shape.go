package stepwise

// ShapeError allows for a model of the wrong shape, which no refit shows and more runs do not cure, as a share of the risk.
// The shares are about twice the typical relative error that remains on simulated systems. A nil model counts as plain.
func (m *Model) ShapeError() float64 {
	const plain, intricate = 0.1, 0.35
	if m == nil {
		return plain
	}
	return plain + (intricate-plain)*m.Doubt()
}
