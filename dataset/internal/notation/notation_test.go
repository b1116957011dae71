package notation

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCellsAsPeopleWriteThem(t *testing.T) {
	comma, american := Notation{Mark: ','}, Notation{'.', "1/2"}
	for _, c := range []struct {
		Notation
		text string
		want float64
	}{
		{comma, "1,234", 1.234}, {comma, "1.234,5", 1234.5}, {comma, "0.125", 0.125}, {comma, "-1,5E-03", -0.0015},
		{Plain, "1,234.5", 1234.5}, {Plain, "1,234,567", 1234567}, {Plain, "−2", -2}, {Plain, "TRUE", 1},
		{Plain, "On", 1}, {Plain, "off", 0},
		{Plain, "1970-01-02T00:00:01.5Z", 86401.5}, {Plain, "1970-01-01 02:00:00+01:00", 3600}, {comma,
			"02.01.1970 00:01", 86460},
		{Plain, "1 days 00:00:02", 86402}, {american, "1/2/1970 1:00:00 PM", 86400 + 13*3600},
	} {
		got, err := c.Parse(c.text)
		assert.NoError(t, err, c.text)
		assert.Equal(t, c.want, got, c.text)
	}
	for _, text := range []string{"0x10", "0x1p4", "-0X1p4", "1_000", "1,234", "1.2.3", "12 kg"} {
		_, err := Plain.Parse(text)
		assert.Error(t, err, text)
	}
}

func FuzzCell(f *testing.F) {
	for _, text := range []string{"-12.3456789012345e-05", "1.234,5", "2024-01-02T03:04:05Z", "1/2/2024 3:04 PM", "7.0",
		"[1, 2]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, n := range []Notation{Plain, {',', "2/1"}} {
			if v, err := n.Parse(text); err != nil {
				require.True(t, math.IsNaN(v))
			}
		}
		if text != "" {
			require.NotEmpty(t, ParseID(text).String())
		}
	})
}
