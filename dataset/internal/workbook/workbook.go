// Package workbook turns the sheets of an xlsx file into text, which is then read as a CSV file is.
package workbook

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/notation"
)

// A Sheet is tab-separated text, with a line for each row.
type Sheet struct {
	Name string
	Text []byte
}

// Read returns the sheets that are not empty.
func Read(file *blob.Blob) (sheets []Sheet, err error) {
	defer damage.Catch(file.Path, &err)
	book := damage.Must(excelize.OpenReader(file.Stream(), excelize.Options{UnzipSizeLimit: blob.MaxBufferBytes}))
	defer func() { _ = book.Close() }()
	for _, name := range book.GetSheetList() {
		if text := textOf(book, name); len(bytes.TrimSpace(text)) > 0 {
			sheets = append(sheets, Sheet{name, text})
		}
	}
	return sheets, nil
}

// textOf writes the cells' stored values, since those shown are rounded.
func textOf(book *excelize.File, sheet string) []byte {
	var text bytes.Buffer
	w, isTime := csv.NewWriter(&text), timeColumns(book, sheet)
	w.Comma = '\t'
	rows := damage.Must(book.Rows(sheet))
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		cells := damage.Must(rows.Columns(excelize.Options{RawCellValue: true}))
		for i, cell := range cells {
			if days, err := strconv.ParseFloat(cell, 64); err == nil && isTime[i] && days >= 0 {
				cell = elapsed(days)
			}
			cells[i] = strings.Join(strings.Fields(cell), " ")
		}
		damage.Check(w.Write(cells))
	}
	damage.Check(rows.Error())
	w.Flush()
	return text.Bytes()
}

var shownAsTime = notation.LazyPattern(`\d:\d|\d[-/. ]\w+[-/. ]\d\d|\d[-/][[:alpha:]]|[[:alpha:]]{3}[- ]\d`)

// timeColumns finds the columns whose first rows are shown as dates or times, which are stored as numbers of days.
func timeColumns(book *excelize.File, sheet string) map[int]bool {
	const enough = 64
	isTime := map[int]bool{}
	shown, stored := damage.Must(book.Rows(sheet)), damage.Must(book.Rows(sheet))
	defer func() { _, _ = shown.Close(), stored.Close() }()
	for row := 0; row < enough && shown.Next() && stored.Next(); row++ {
		values := damage.Must(stored.Columns(excelize.Options{RawCellValue: true}))
		for i, cell := range damage.Must(shown.Columns()) {
			isTime[i] = isTime[i] || i < len(values) && cell != values[i] && shownAsTime().MatchString(cell)
		}
	}
	return isTime
}

// elapsed formats some days to the millisecond, which is as fine as a spreadsheet keeps time.
func elapsed(days float64) string {
	const second, minute, hour = 1000, 60_000, 3_600_000
	ms := int64(math.Round(days * 24 * hour))
	return fmt.Sprintf("%d:%02d:%02d.%03d", ms/hour, ms%hour/minute, ms%minute/second, ms%second)
}
