package audit

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

// ErrNoRows is the error for an export that has no row to say which export it is.
var ErrNoRows = errors.New("the file has no rows, so it does not say which export it is")

// fileRow is a row of an export. Its text is as line spells it for a row that is not the last.
type fileRow struct {
	claim
	exportIndex int64
	last        bool
	// gaps are taken out of the last row's text.
	gaps string
}

// exportFile reads an export one row ahead.
type exportFile struct {
	format deletion.ExportFormat
	header []string                // Of a CSV file.
	read   func() (fileRow, error) // Its error at the end is io.EOF.
	row    fileRow
	err    error
	// final is the row that is marked as the last, once it has been read.
	final fileRow
}

func openExport(from io.Reader) (*exportFile, error) {
	in := bufio.NewReader(from)
	f := &exportFile{format: deletion.FormatNDJSON, read: func() (fileRow, error) { return readNDJSON(in) }}
	if first, err := in.Peek(1); err == nil && first[0] != '{' {
		records := csv.NewReader(in)
		if f.header, err = records.Read(); err != nil || !isHeader(f.header) {
			return nil, errors.New("the file begins neither with a JSON row nor with the header of a CSV export: " +
				"verify an export as it was downloaded, not as a spreadsheet saved it")
		}
		f.format, f.read = deletion.FormatCSV, func() (fileRow, error) { return readCSV(records) }
	}
	f.row, f.err = f.read()
	return f, nil
}

func isHeader(cells []string) bool {
	for version := 1; version <= ledger.Version; version++ {
		if slices.Equal(cells, columnsOf(version)) {
			return true
		}
	}
	return false
}

// checkGaps is for a file that has been read to its end.
func (f *exportFile) checkGaps(logged []deletion.Gap) error {
	want := gapsText(logged)
	if f.format == deletion.FormatCSV {
		want = inert(want)
	}
	if f.final.last && f.final.gaps != want {
		return errors.New("the last row of the export does not name the gaps in coverage that the log gives")
	}
	return nil
}

func (f *exportFile) exportIndex() (int64, error) {
	if errors.Is(f.err, io.EOF) {
		return 0, ErrNoRows
	}
	if f.err != nil {
		return 0, fmt.Errorf("row 1 of the export is damaged: %w", f.err)
	}
	return f.row.exportIndex, nil
}

func (f *exportFile) claims(yield func(claim, error) bool) {
	var err error
	for n, ended := 1, false; err == nil; n++ {
		switch atEnd := errors.Is(f.err, io.EOF); {
		case atEnd && (ended || n == 1):
			return
		case atEnd:
			err = fmt.Errorf("row %d of the export is missing: the file was cut off", n)
		case f.err != nil:
			err = fmt.Errorf("row %d of the export is damaged: %w", n, f.err)
		case ended:
			err = fmt.Errorf("row %d of the export follows the one that is marked as the last", n)
		case !yield(f.row.claim, nil):
			return
		}
		if ended = f.row.last; ended {
			f.final = f.row
		}
		f.row, f.err = f.read()
	}
	yield(claim{}, err)
}

func readNDJSON(in *bufio.Reader) (row fileRow, err error) {
	var text []byte
	for len(text) == 0 && err == nil {
		text, err = in.ReadBytes('\n')
		text = bytes.TrimSpace(text)
	}
	if len(text) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return row, err
	}
	var fields struct {
		DeletionID  string          `json:"deletionId"`
		ExportIndex int64           `json:"exportIndex"`
		Gaps        json.RawMessage `json:"gaps"`
	}
	if err := json.Unmarshal(text, &fields); err != nil {
		return row, err
	}
	if text, row.last = bytes.CutSuffix(text, []byte(`,"last":true}`)); row.last {
		text, row.gaps = append(bytes.TrimSuffix(text, append([]byte(`,"gaps":`), fields.Gaps...)), '}'), string(fields.Gaps)
	}
	row.claim, row.exportIndex = claim{fields.DeletionID, append(text, '\n')}, fields.ExportIndex
	return row, nil
}

func readCSV(in *csv.Reader) (row fileRow, err error) {
	cells, err := in.Read()
	if err != nil {
		return row, err
	}
	cell := func(name string) *string { return &cells[slices.Index(columns, name)] }
	if row.exportIndex, err = strconv.ParseInt(*cell("exportIndex"), 10, 64); err != nil {
		return row, errors.New("its exportIndex is not a number")
	}
	if row.last = *cell("last") == "true"; row.last {
		*cell("last") = "false"
		if slices.Index(columns, "gaps") < len(cells) {
			row.gaps, *cell("gaps") = *cell("gaps"), ""
		}
	}
	row.claim = claim{*cell("deletionId"), csvLine(cells)}
	return row, nil
}
