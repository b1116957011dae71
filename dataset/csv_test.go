package dataset

import (
	"bytes"
	"compress/gzip"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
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
		"semicolons": european,
		"excel":      "\ufeffsep=;\r\n" + strings.ReplaceAll(european, "\n", "\r\n"),
		"old mac":    strings.ReplaceAll(plain, "\n", "\r"),
		"utf-16": must(unicode.UTF16(unicode.LittleEndian,
			unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))),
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

func TestALaterDateSettlesDayAndMonth(t *testing.T) {
	got, _, err := read(t, saved(t, "log.csv", "date,px,vx,ux\n11/01/2024,1,0,1\n12/01/2024,2,0,1\n13/01/2024,3,0,\n"),
		cart)
	require.NoError(t, err)
	assert.Equal(t, 2, got.Steps)
}
