package command

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/internal/phrase"
	"example.com/planner/problem"
)

func init() {
	var in inputs
	var out string
	cmd := &cobra.Command{
		Use:   "convert",
		Short: "Write a log as the canonical table",
		Long: `Convert writes a row for each run and step. With a problem it keeps the problem's states
and signals, reads them as the problem says, and embeds it, so that solve needs only
--data. Without one it keeps every column of numbers.`,
		Example: "  planner convert --data logs/ --problem problem.yaml --out runs.arrow",
		RunE:    func(cmd *cobra.Command, _ []string) error { return runConvert(cmd, &in, out) },
	}
	in.flags(cmd)
	cli.OutputFlag(cmd, &out, "out", "the file to write: .arrow, .arrows (a stream), .parquet, .csv or .tsv")
	cli.Require(cmd, "out")
	root.AddCommand(cmd)
}

func runConvert(cmd *cobra.Command, in *inputs, out string) error {
	format, err := dataset.FormatOf(out)
	if err != nil {
		return err
	}
	t, err := in.openOptional(cmd)
	if err != nil {
		return err
	}
	var schema dataset.Schema
	var embedded string
	if t.problem != nil {
		canonical := t.problem.Clone()
		canonical.Columns, canonical.Resample = problem.Columns{}, problem.TimeStep{}
		if embedded, err = canonical.YAML(); err != nil {
			return err
		}
		schema = dataset.SchemaOf(t.problem)
	}
	var done *dataset.Conversion
	err = cli.WriteCopy(out, in.data, func(w io.Writer) (err error) {
		done, err = t.log.Convert(cmd.Context(), w, format, schema, embedded)
		return err
	})
	if err != nil {
		return err
	}
	if embedded != "" && !format.EmbedsProblem() {
		done.Notes = append(done.Notes, out+" is text, and cannot hold the problem; keep passing --problem")
	}
	t.warn(done.Notes)
	return cli.Print(cmd, done, func(w *strings.Builder) {
		fmt.Fprintf(w, "Wrote %s: %s, %d rows, %d columns.\n",
			out, phrase.Count(done.Runs, "run"), done.Rows, len(done.Columns))
	})
}
