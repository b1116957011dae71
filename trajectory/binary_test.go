package trajectory

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEncodedSetsComeBackAndCutOnesAreRefused(t *testing.T) {
	set := NewSet([]string{"höhe", "v"}, []string{"u"}, 3, 2)
	for i := range set.X {
		set.X[i] = math.Sqrt(float64(i))
	}
	set.U[1], set.IDs[0], set.IDs[1] = math.Copysign(0, -1), TextID(""), IntID(math.MinInt64)
	set.End(2, 1)
	for _, original := range []*Set{set, set.Plans()} {
		data, err := original.MarshalBinary()
		require.NoError(t, err)
		back := new(Set)
		require.NoError(t, back.UnmarshalBinary(data))
		require.Equal(t, []any{original.StateNames, original.ControlNames, original.IDs, original.Lengths,
			original.Fingerprints()},
			[]any{back.StateNames, back.ControlNames, back.IDs, back.Lengths, back.Fingerprints()})
		require.True(t, math.Signbit(back.U[1]))
		for cut := range data {
			require.Error(t, back.UnmarshalBinary(data[:cut]))
		}
	}
}
