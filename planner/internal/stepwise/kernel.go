package stepwise

import "context"

func (m *Model) addKernel(ctx context.Context, runs log, n int) error { return nil }
