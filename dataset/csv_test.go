package dataset

import (
	"bytes"
	"compress/gzip"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	set := randomRuns(6, 4)
	plain := string(encoded(t, set, CSV))
	header, rows, _ := strings.Cut(plain, "\n")
	european := strings.NewReplacer(",", ";", ".", ",").Replace(plain)
	eachLine := func(text, replacement string) string {
		return regexp.MustCompile(`(?m)^.+$`).ReplaceAllString(text, replacement)
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(must(w.Write([]byte(plain))), w.Close())
	for name, text := range map[string]string{
		"semicolons":      european,
		"excel":           "\ufeffsep=;\r\n" + strings.ReplaceAll(european, "\n", "\r\n"),
		"old mac":         strings.ReplaceAll(plain, "\n", "\r"),
		"utf-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))),
		"upper case":      strings.ToUpper(header) + "\n" + rows,
		"index":           "," + header + "\n" + eachLine(rows, "7,$0"),
		"title":           "Cart, rig 2\nExported,2024\n\n" + plain,
		"units":           header + "\n,,m,m/s,N\n" + rows,
		"empty rows":      eachLine(plain, "$0\n,,,,\n"),
		"joined files":    header + "\n" + strings.Replace(rows, "\n3,0,", "\n"+header+"\n3,0,", 1),
		"comments":        "# rig 2\n#" + header + "\n" + rows + "# end\n",
		"padded":          strings.ReplaceAll(plain, ",", " , "),
		"blanks":          strings.ReplaceAll(strings.ReplaceAll(plain, ",\n", ",NaN\n"), ",", "  "),
		"quoted":          regexp.MustCompile(`[^,\n]+`).ReplaceAllString(plain, `"$0"`),
		"free text":       header + ",note\n" + eachLine(rows, "$0,\"a,\n\"\"b\"\"\""),
		"last comma gone": strings.TrimSuffix(strings.ReplaceAll(plain, ",\n", "\n"), "\n"),
		"gzip":            zipped.String(),
	} {
		t.Run(name, func(t *testing.T) { requireRuns(t, set, saved(t, "log.csv", text), cart) })
	}
}

func TestCellsAsPeopleWriteThem(t *testing.T) {
	comma, american := notation{mark: ','}, notation{'.', "1/2"}
	for _, c := range []struct {
		notation
		text string
		want float64
	}{
		{comma, "1,234", 1.234}, {comma, "1.234,5", 1234.5}, {comma, "0.125", 0.125}, {comma, "-1,5E-03", -0.0015},
		{plainNotation, "1,234.5", 1234.5}, {plainNotation, "1,234,567", 1234567}, {plainNotation, "−2", -2}, {plainNotation, "TRUE", 1},
		{plainNotation, "1970-01-02T00:00:01.5Z", 86401.5}, {plainNotation, "1970-01-01 02:00:00+01:00", 3600}, {comma, "02.01.1970 00:01", 86460},
		{plainNotation, "1 days 00:00:02", 86402}, {american, "1/2/1970 1:00:00 PM", 86400 + 13*3600},
	} {
		got, err := c.parse(c.text)
		assert.NoError(t, err, c.text)
		assert.Equal(t, c.want, got, c.text)
	}
	for _, text := range []string{"0x10", "1_000", "1,234", "1.2.3", "12 kg"} {
		_, err := plainNotation.parse(text)
		assert.Error(t, err, text)
	}
}

func TestALaterDateSettlesDayAndMonth(t *testing.T) {
	got, _, err := read(t, saved(t, "log.csv", "date,px,vx,ux\n11/01/2024,1,0,1\n12/01/2024,2,0,1\n13/01/2024,3,0,\n"), cart)
	require.NoError(t, err)
	assert.Equal(t, 2, got.Steps)
}

// agreesWithStrconv checks scanNumber on whatever it accepts.
func agreesWithStrconv(t require.TestingT, text string) (accepted bool) {
	got, n := scanNumber([]byte(text), '.')
	if n > 0 {
		want, err := strconv.ParseFloat(text[:n], 64)
		require.NoError(t, err)
		require.Equal(t, math.Float64bits(want), math.Float64bits(got), text)
	}
	return n == len(text)
}

func TestScanNumberRoundsCorrectly(t *testing.T) {
	for _, text := range []string{"9007199254740993", "4503599627370496.5", "4503599627370497.5", "0.000000000000000000000000001", "-0.0", "1.5e-07"} {
		assert.True(t, agreesWithStrconv(t, text), text)
	}
	rapid.Check(t, func(rt *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`-?[0-9]{1,4}\.0{0,8}[0-9]{0,18}(e[-+][0-2][0-9])?`), 50, 50).Draw(rt, "numbers") {
			agreesWithStrconv(rt, text)
		}
	})
}

func FuzzCell(f *testing.F) {
	for _, text := range []string{"-12.3456789012345e-05", "1.234,5", "2024-01-02T03:04:05Z", "1/2/2024 3:04 PM", "7.0", "[1, 2]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agreesWithStrconv(t, text)
		for _, n := range []notation{plainNotation, {',', "2/1"}} {
			if v, err := n.parse(text); err != nil {
				require.True(t, math.IsNaN(v))
			}
		}
		if text != "" {
			require.NotEmpty(t, parseID(text).String())
		}
	})
}
