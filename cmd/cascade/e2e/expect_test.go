package e2e

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/deletion"
)

func wantFate(t *testing.T, d deletion.Deletion, fate deletion.Fate, reason deletion.Reason, objects ...object) {
	t.Helper()
	for _, o := range objects {
		if item := cascadetest.ItemOf(t, d, o); item.Fate != fate || item.Reason != reason {
			t.Errorf("%s is %s/%s, want %s/%s", item.Object, item.Fate, item.Reason, fate, reason)
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// refused expects a problem and returns the record of the refusal.
func refused(t *testing.T, reader cascadetest.Caller, response cascadetest.Response, status int, code deletion.Code) deletion.Deletion {
	t.Helper()
	problem := response.Problem(t, status, code)
	if problem.DeletionID == "" {
		t.Fatalf("the refusal was not recorded: %s", response.Body)
	}
	d := reader.Get(t, problem.DeletionID)
	if summary := d.Results.Summary; d.State != deletion.StateRefused || !d.Done || d.Error.Code != code || summary.Skipped == 0 || summary.Pending > 0 {
		t.Fatalf("the refusal is recorded as %s (%+v) with %+v", d.State, d.Error, summary)
	}
	return d
}

func mustContain[T string | []byte](t *testing.T, what string, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("%s lacks %q: %.3000s", what, part, text)
		}
	}
}

func mustNotContain[T string | []byte](t *testing.T, what string, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(string(text), part); at >= 0 {
			t.Errorf("%s gives away %q: …%.600s", what, part, text[max(0, at-300):])
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
