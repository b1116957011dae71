package dataset

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/xuri/excelize/v2"
)

// workbookOf has a sheet of notes, and then a sheet for each of twoRuns. It shows dates, and px rounded to tens.
func workbookOf() []byte {
	book := excelize.NewFile()
	must(0, book.SetCellStr("Sheet1", "A1", "Rig 2"))
	tens := "0,\"0\""
	for run := range 2 {
		sheet := fmt.Sprint("day ", run)
		must(book.NewSheet(sheet))
		must(0, book.SetColStyle(sheet, "B", must(book.NewStyle(&excelize.Style{CustomNumFmt: &tens}))))
		must(0, book.SetSheetRow(sheet, "A1", &[]string{"time", "px", "vx", "ux"}))
		for step := range 3 {
			at := time.Date(2024, 5, 1+run, 23, 59, 59+step, 0, time.UTC)
			must(0, book.SetSheetRow(sheet, fmt.Sprint("A", step+2), &[]any{at, 10*run + step, 5, 2*run + step + 1}))
		}
	}
	return must(book.WriteToBuffer()).Bytes()
}

func zstdOf(data []byte) []byte { return must(zstd.NewWriter(nil)).EncodeAll(data, nil) }

func TestWorkbooksZstdAndRunsNamedByBytes(t *testing.T) {
	type row struct {
		Run  [16]byte `parquet:"run,uuid"`
		Step int      `parquet:"step"`
		Px   float64  `parquet:"px"`
		Vx   uint8    `parquet:"vx"`
		Ux   int32    `parquet:"ux"`
	}
	var rows []row
	for i := range 6 {
		run, step := i%2, i/2
		rows = append(rows, row{[16]byte{15: byte(run)}, step, float64(10*run + step), 5, int32(2*run + step + 1)})
	}
	var named bytes.Buffer
	must(0, parquet.Write(&named, rows))
	for name, data := range map[string][]byte{
		"xlsx": workbookOf(), "uuid": named.Bytes(), "zstd": zstdOf([]byte(firstRun + strings.TrimPrefix(secondRun,
			head))),
	} {
		values, _ := readFiles(t, cart, map[string]string{"log": string(data)})
		assert.Equal(t, twoRuns, values, name)
	}
	s := cart
	s.Resample.Size = 1 // seconds, if the days were read as times
	values, notes := readFiles(t, s, map[string]string{"log": string(workbookOf())})
	assert.Equal(t, twoRuns, values)
	assert.Contains(t, notes, `sheets not read, as unlike its largest: "Sheet1"`)
}

func TestNestedJSON(t *testing.T) {
	s := Schema{States: []string{"pose.q[1]", "legs.knee[0]"}, Controls: []string{"on"}}
	values, _ := readText(t, s, `{"pose":{"q":[0,1]},"legs":[{"knee":2}],"on":true}|`+
		`{"pose":{"q":[0,3]},"legs":[{"knee":4}],"on":null}`)
	assert.Equal(t, "[1 2 3 4] [1]", values)
	fault, _ := readText(t, cart, `{"px":0,"vx":0,"ux":0}|{"px":1,"vx`)
	assert.Contains(t, fault, "line 2: it is not one whole JSON object")
	fault, _ = readText(t, cart, `{"px":`+strings.Repeat("[", 1<<23))
	assert.Contains(t, fault, "line 1: it is not one whole JSON object")
}

func TestOtherFormatsAreNamedWithAWayToConvertThem(t *testing.T) {
	for start, want := range map[string]string{
		"MATLAB 5.0 MAT-file": "a MATLAB file.*loadmat", "\x89HDF\r\n\x1a\n": "an HDF5 file.*h5py",
		"ULog\x01\x12\x35": "a ULog file.*ulog2csv",
		"#ROSBAG V2.0\n":   "a ROS bag.*rostopic", "\x89MCAP0\r\n": "an MCAP file.*CSV",
	} {
		for _, name := range []string{"log", "log/flight.bin"} {
			fault, _ := readFiles(t, cart, map[string]string{name: start + "\x00\x00"})
			assert.Regexp(t, want, fault)
			assert.NotContains(t, fault, "damaged")
		}
	}
}
