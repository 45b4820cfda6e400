package audit

import (
	"bytes"
	"testing"

	"github.com/cascade/cascade/service/deletion"
)

func FuzzExportFile(f *testing.F) {
	for _, format := range []deletion.ExportFormat{deletion.FormatCSV, deletion.FormatNDJSON} {
		var file bytes.Buffer
		err := Export{Export: deletion.Export{Format: format}, Rows: func(yield func(deletion.AuditRow, error) bool) {
			_ = yield(deletion.AuditRow{Reason: "a\n\"b\""}, nil) && yield(deletion.AuditRow{}, nil)
		}}.Write(&file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(file.Bytes())
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := openExport(bytes.NewReader(text))
		if err != nil {
			return
		}
		rows := 0
		for _, err := range file.claims {
			if err != nil {
				return
			}
			rows++
		}
		if rows > 0 && !bytes.Contains(text, []byte("true")) {
			t.Errorf("%d rows were taken for a whole export, though none is marked as the last", rows)
		}
	})
}
