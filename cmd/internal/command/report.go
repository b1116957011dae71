package command

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/internal/par"
	"example.com/planner/report"
)

// reportFlags ask for a command's result as a page, or as image files.
type reportFlags struct{ page, figures string }

func (f *reportFlags) add(cmd *cobra.Command) {
	cli.OutputFlag(cmd, &f.page, "report", "write a report to this HTML file, which works offline")
	cli.OutputFolderFlag(cmd, &f.figures, "figures", "write the report's figures to this folder, as SVG and PNG")
}

func (f *reportFlags) wanted() bool { return f.page != "" || f.figures != "" }

// write writes the command's other outputs and whatever was asked of the page: all of them, or none.
func (f *reportFlags) write(cmd *cobra.Command, build func() (*report.Page, error), files ...cli.File) error {
	if !f.wanted() {
		return cli.WriteFiles(files...)
	}
	page, err := build()
	if err != nil {
		return fmt.Errorf("making the report: %w", err)
	}
	figures := f.figureFiles(page)
	outputs := figures
	if f.page != "" {
		outputs = append([]cli.File{{Path: f.page, Write: page.WriteHTML}}, figures...)
	}
	drawn, err := drawAll(outputs)
	if err != nil {
		return fmt.Errorf("making the report: %w", err)
	}
	created := f.figures != "" && !exists(f.figures)
	if created {
		_ = os.Mkdir(f.figures, 0o777) // if it cannot be, the check says so
	}
	err = cli.CheckOutputs(cmd, pathsOf(figures)...)
	if err == nil {
		err = cli.WriteFiles(append(files, drawn...)...)
	}
	if err != nil && created {
		_ = os.Remove(f.figures) // the first error is the one to tell
	}
	return err
}

// print is cli.Print, with a summary that ends by naming what was written of the report.
func (f *reportFlags) print(cmd *cobra.Command, document any, summary func(w *strings.Builder)) error {
	return cli.Print(cmd, document, func(w *strings.Builder) {
		summary(w)
		if f.page != "" {
			summariseOutput(w, f.page)
		}
		if f.figures != "" {
			summariseOutput(w, "the figures to "+f.figures)
		}
	})
}

func (f *reportFlags) figureFiles(page *report.Page) (files []cli.File) {
	if f.figures == "" {
		return nil
	}
	for _, figure := range page.Figures {
		path := filepath.Join(f.figures, figure.Name)
		files = append(files,
			cli.File{Path: path + ".svg", Write: figure.WriteSVG},
			cli.File{Path: path + ".png", Write: figure.WritePNG})
	}
	return files
}

func pathsOf(files []cli.File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// drawAll makes the files' contents side by side, in memory.
func drawAll(files []cli.File) ([]cli.File, error) {
	return par.Map(context.Background(), len(files), func(i int) (cli.File, error) {
		var content strings.Builder
		err := files[i].Write(&content)
		return cli.File{Path: files[i].Path, Write: cli.Text(content.String())}, err
	})
}
