package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/deletion"
)

func (w world) mustBeUntouched(t *testing.T, objects ...object) {
	t.Helper()
	for _, o := range objects {
		if now := w.Get(t, o); now == nil || now.GetDeletionTimestamp() != nil {
			t.Errorf("%s %s was deleted", o.GetKind(), o.GetName())
		}
	}
}

func (w world) mustBeGone(t *testing.T, objects ...object) {
	t.Helper()
	for _, o := range objects {
		if w.Get(t, o) != nil {
			t.Errorf("%s %s still exists", o.GetKind(), o.GetName())
		}
	}
}

func itemOf(t *testing.T, d deletion.Deletion, o object) deletion.Item {
	t.Helper()
	i := slices.IndexFunc(d.Plan.Items, func(item deletion.Item) bool { return item.Object.UID == o.GetUID() })
	if i < 0 {
		t.Fatalf("the plan lacks %s %s: %+v", o.GetKind(), o.GetName(), d.Plan.Items)
	}
	return d.Plan.Items[i]
}

func resultOf(t *testing.T, d deletion.Deletion, o object) deletion.Result {
	t.Helper()
	i := slices.IndexFunc(d.Results.Items, func(result deletion.Result) bool { return result.Object.UID == o.GetUID() })
	if i < 0 {
		t.Fatalf("the results lack %s %s: %+v", o.GetKind(), o.GetName(), d.Results.Items)
	}
	return d.Results.Items[i]
}

func wantFate(t *testing.T, d deletion.Deletion, fate deletion.Fate, reason deletion.Reason, objects ...object) {
	t.Helper()
	for _, o := range objects {
		if item := itemOf(t, d, o); item.Fate != fate || item.Reason != reason {
			t.Errorf("%s is %s/%s, want %s/%s", item.Object, item.Fate, item.Reason, fate, reason)
		}
	}
}

// wantOutcome also checks what every result promises: a full Status that is Success exactly when the fate was met.
func wantOutcome(t *testing.T, d deletion.Deletion, outcome deletion.Outcome, objects ...object) {
	t.Helper()
	for _, o := range objects {
		result := resultOf(t, d, o)
		status := result.Status
		if result.Outcome != outcome {
			t.Errorf("%s is %s (%s), want %s", result.Object, result.Outcome, status.Message, outcome)
		}
		if status.Kind != "Status" || status.APIVersion != "v1" || status.Code == 0 || status.Message == "" || result.At.IsZero() ||
			status.Details == nil || status.Details.Name != o.GetName() || status.Details.UID != o.GetUID() || status.Details.Kind == "" ||
			status.Details.Group != o.GroupVersionKind().Group {
			t.Errorf("%s lacks a full Status: %+v", result.Object, status)
		}
		if met := outcome.Meets(result.Planned); met != (status.Status == metav1.StatusSuccess) || met != (status.Code == http.StatusOK) {
			t.Errorf("%s was planned %q and is %s, yet its status is %s %d", result.Object, result.Planned, outcome, status.Status, status.Code)
		}
	}
}

func warningOf(t *testing.T, d deletion.Deletion, code deletion.WarningCode) deletion.Warning {
	t.Helper()
	i := slices.IndexFunc(d.Plan.Warnings, func(warning deletion.Warning) bool { return warning.Code == code })
	if i < 0 {
		t.Fatalf("no %s among %+v", code, d.Plan.Warnings)
	}
	return d.Plan.Warnings[i]
}

// blockedOn waits until a deletion is Blocked with exactly one blocker, of this type and on this object.
func blockedOn(t *testing.T, c cascadetest.Caller, id string, kind deletion.WaitType, o object) (deletion.Deletion, deletion.Blocker) {
	t.Helper()
	d := c.Until(t, id, "one blocker of type "+string(kind), func(d deletion.Deletion) bool {
		return d.State == deletion.StateBlocked && len(d.Blockers) == 1 && d.Blockers[0].Type == kind && d.Blockers[0].Object.UID == o.GetUID()
	})
	return d, d.Blockers[0]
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
