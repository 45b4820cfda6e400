package api

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/cascade/cascade/service/deletion"
)

func FuzzQuery(f *testing.F) {
	f.Add("state=succeeded&user=bo&label=a%3Db&label=c=&since=2026-01-31&until=2026-02-01T10:00:00+01:00&limit=5&wait=3s&pageToken=")
	f.Add("name=%ff;%00&limit=99999999999999999999")
	f.Fuzz(func(t *testing.T, raw string) {
		q := parseQuery(raw)
		filter, page, wait := q.filter(), q.page(), q.wait()
		if err := q.done(); err != nil {
			if deletion.CodeOf(err) != deletion.CodeInvalidRequest || len(err.Error()) > 2000 {
				t.Fatalf("not a short 400: %v", err)
			}
			return
		}
		text := filter.User + filter.Approver + filter.Cluster + filter.Namespace + filter.Kind + filter.Name + page.Token
		for key, value := range filter.Labels {
			text += key + value
		}
		// A filter goes into SQL, and an export's into the log.
		if _, err := json.Marshal(filter); err != nil || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			t.Errorf("accepted %+v (%v)", filter, err)
		}
		if page.Limit < 1 || page.Limit > deletion.MaxPageSize || wait < 0 || wait > maxWait {
			t.Errorf("accepted %+v and a wait of %s", page, wait)
		}
	})
}
