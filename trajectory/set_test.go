package trajectory

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// weather has three runs of two steps, whose one signal is 10·run + step.
func weather() *Set {
	set := NewSet([]string{"room"}, []string{"heat"}, 3, 2)
	set.AddExogenous([]string{"outside"})
	copy(set.W, []float64{0, 10, 20, 1, 11, 21, 2, 12, 22})
	set.Groups = []ID{TextID("mon"), TextID("mon"), IntID(2)}
	set.Order, set.Cut = []float64{7, 5, 6}, []bool{false, false, true}
	set.End(2, 1)
	return set
}

func TestViewsAndCopiesKeepWhatIsKnownOfEachRun(t *testing.T) {
	set := weather()
	describe := func(s *Set) string { return fmt.Sprint(s.W, s.Groups, s.Order, s.Cut) }
	assert.Equal(t, "[20 0 21 1 NaN 2] [2 mon] [6 7] [true false]", describe(set.Select([]int{2, 0})))
	assert.Equal(t, "[0 10 20 1 11 21] [mon mon 2] [7 5 6] [false false true]", describe(set.Head(1)))
	first := set.Select([]int{0, 1})
	first.Cut = nil
	assert.Equal(t, describe(set), describe(Concat(first, set.Select([]int{2}))))

	data, err := set.MarshalBinary()
	require.NoError(t, err)
	back := new(Set)
	require.NoError(t, back.UnmarshalBinary(data))
	assert.Equal(t, fmt.Sprint(set), fmt.Sprint(back))
	for cut := range data {
		require.Error(t, back.UnmarshalBinary(data[:cut]))
	}
}
