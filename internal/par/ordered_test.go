package par

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOrderedKeepsOrderAndReadsOnlyALittleAhead(t *testing.T) {
	var read atomic.Int64
	endless := func(context.Context) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) {
			for yield(int(read.Add(1)), nil) {
				continue
			}
		}
	}
	broken := errors.New("broken")
	square := func(_ context.Context, i int) (int, error) {
		time.Sleep(time.Duration(3-i%3) * time.Millisecond)
		if i == 6 {
			return 0, broken
		}
		return i * i, nil
	}
	var got []int
	var last error
	for v, err := range Ordered(t.Context(), endless, 2, square) {
		got, last = append(got, v), err
	}
	require.Equal(t, []int{1, 4, 9, 16, 25, 0}, got)
	require.ErrorIs(t, last, broken)
	require.LessOrEqual(t, read.Load(), int64(6+2+1))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, last = range Ordered(ctx, endless, 1, square) {
		cancel()
	}
	require.ErrorIs(t, last, context.Canceled, "a cancelled loop must not look complete")
}
