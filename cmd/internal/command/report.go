package command

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/internal/par"
	"example.com/planner/report"
)

// reportFlags ask for a command's result as a page, or as image files.
type reportFlags struct{ page, figures string }

func (f *reportFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.page, "report", "", "write a report to this HTML file, which works offline")
	cmd.Flags().StringVar(&f.figures, "figures", "", "write the report's figures to this folder, as SVG and PNG")
}

func (f *reportFlags) wanted() bool { return f.page != "" || f.figures != "" }

// check refuses, before any long work, paths that cannot be written. out is the command's other output, if any.
func (f *reportFlags) check(out string, inputs ...string) error {
	outputs := []string{out, f.page}
	if info, err := os.Stat(f.figures); err == nil && !info.IsDir() {
		return fmt.Errorf("cannot write figures to %s: it is a file; name a folder", f.figures)
	} else if err != nil && f.figures != "" {
		outputs = append(outputs, filepath.Clean(f.figures))
	}
	return cli.CheckOutputs(outputs, inputs...)
}

// write writes the command's other outputs and whatever was asked of the page: all of them, or none.
func (f *reportFlags) write(build func() (*report.Page, error), files ...cli.File) error {
	if !f.wanted() {
		return cli.WriteFiles(files...)
	}
	page, err := build()
	if err != nil {
		return fmt.Errorf("making the report: %w", err)
	}
	drawn, err := drawAll(f.outputs(page))
	if err != nil {
		return fmt.Errorf("making the report: %w", err)
	}
	if files = append(files, drawn...); f.figures == "" {
		return cli.WriteFiles(files...)
	}
	created := os.Mkdir(f.figures, 0o777) == nil // if it cannot be, writing says why
	if err = cli.WriteFiles(files...); err != nil && created {
		_ = os.Remove(f.figures) // the first error is the one to tell
	}
	return err
}

func (f *reportFlags) outputs(page *report.Page) (files []cli.File) {
	if f.page != "" {
		files = append(files, cli.File{Path: f.page, Write: page.WriteHTML})
	}
	if f.figures == "" {
		return files
	}
	for _, figure := range page.Figures {
		path := filepath.Join(f.figures, figure.Name)
		files = append(files, cli.File{Path: path + ".svg", Write: figure.WriteSVG}, cli.File{Path: path + ".png", Write: figure.WritePNG})
	}
	return files
}

// drawAll makes the files' contents side by side, in memory.
func drawAll(files []cli.File) ([]cli.File, error) {
	return par.Map(context.Background(), len(files), func(i int) (cli.File, error) {
		var content bytes.Buffer
		err := files[i].Write(&content)
		return cli.File{Path: files[i].Path, Write: func(w io.Writer) error {
			_, err := content.WriteTo(w)
			return err
		}}, err
	})
}
