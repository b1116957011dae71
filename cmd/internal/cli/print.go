package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// JSON reports whether --json was given.
func JSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// Print writes a command's result to standard output: document with --json, and otherwise what summary writes.
func Print(cmd *cobra.Command, document any, summary func(w *strings.Builder)) error {
	clearProgress(cmd)
	out := resultStream(cmd)
	if JSON(cmd) {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(document)
	}
	var text strings.Builder
	summary(&text)
	_, err := io.WriteString(out, text.String())
	return err
}

// Warnf writes one line to standard error.
func Warnf(cmd *cobra.Command, format string, args ...any) {
	clearProgress(cmd)
	cmd.PrintErrln("warning:", fmt.Sprintf(format, args...))
}

// cellEscaper keeps a user's text, such as a column's name, within its cell.
var cellEscaper = strings.NewReplacer("|", `\|`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x1b", `\x1b`)

// Table writes a Markdown table whose columns also line up as plain text. The first row is the header.
func Table(w *strings.Builder, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for k, cell := range row {
			widths[k] = max(widths[k], utf8.RuneCountInString(cellEscaper.Replace(cell)))
		}
	}
	for i, row := range rows {
		for k, cell := range row {
			fmt.Fprintf(w, "| %-*s ", widths[k], cellEscaper.Replace(cell))
		}
		w.WriteString("|\n")
		if i == 0 {
			for _, width := range widths {
				w.WriteString("|" + strings.Repeat("-", width+2))
			}
			w.WriteString("|\n")
		}
	}
}

// resultStream is standard output, unless a flag sends a file there, which the result would then spoil.
func resultStream(cmd *cobra.Command) io.Writer {
	out := cmd.OutOrStdout()
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if path := flag.Value.String(); path != os.DevNull && isOpenAs(path, os.Stdout) {
			out = cmd.ErrOrStderr()
		}
	})
	return out
}
