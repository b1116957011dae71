// Package report shows what a policy does and how far to trust it,
// as one HTML file that needs no network and runs no script.
//
// Solve, Evaluation, MPC and Comparison each return a Page. To add a picture, append a figure.Figure to its
// Figures; Map and Timelines draw any runs among a problem's regions.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"example.com/planner/report/figure"
)

// Page is a report. All of its text is escaped when it is written.
type Page struct {
	// Summary says in a few sentences what was found.
	Title, Summary string
	Facts          []Fact
	Figures        []figure.Figure
	// Details stand below the figures.
	Details []Table
	Notes   []string
	// Problem is the task, as YAML.
	Problem string
}

// Fact is a headline number. Alarm shows it as bad news.
type Fact struct {
	Label, Value, Detail string
	Alarm                bool
}

// Table is rows of text, the first of which is the header.
type Table struct {
	Title string
	Rows  [][]string
}

func (p *Page) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

//go:embed page.html
var pageTemplate string

// WriteHTML writes the page, with its figures as inline SVG.
func (p *Page) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"svg": inlineSVG}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, p)
}

// inlineSVG returns a figure without its XML prologue. The figure has escaped its own text.
func inlineSVG(f figure.Figure) (template.HTML, error) {
	var svg strings.Builder
	if err := f.WriteSVG(&svg); err != nil {
		return "", err
	}
	_, body, _ := strings.Cut(svg.String(), "<svg")
	return template.HTML("<svg" + body), nil
}

func percent(p float64) string { return fmt.Sprintf("%.3g%%", 100*p) }

func number(v float64) string { return fmt.Sprintf("%.5g", v) }

func between(interval [2]float64, format func(float64) string) string {
	return format(interval[0]) + " to " + format(interval[1])
}
