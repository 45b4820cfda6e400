package cascadetest

import (
	"net/http"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/service/deletion"
)

// Impatient names objects under a policy, and calls the deletion Blocked after a second.
func Impatient(policy metav1.DeletionPropagation, objects ...*unstructured.Unstructured) deletion.Request {
	request := Targets(objects...)
	request.PropagationPolicy, request.TimeoutSeconds = policy, new(int64(1))
	return request
}

// BlockedOn waits until a deletion is Blocked with exactly one blocker, of this type and on this object.
func (c Caller) BlockedOn(t testing.TB, id string, kind deletion.WaitType, o *unstructured.Unstructured) (deletion.Deletion, deletion.Blocker) {
	t.Helper()
	d := c.Until(t, id, "one blocker of type "+string(kind), func(d deletion.Deletion) bool {
		return d.State == deletion.StateBlocked && len(d.Blockers) == 1 && d.Blockers[0].Type == kind && d.Blockers[0].Object.UID == o.GetUID()
	})
	return d, d.Blockers[0]
}

// ItemOf returns an object's place in the plan.
func ItemOf(t testing.TB, d deletion.Deletion, o *unstructured.Unstructured) deletion.Item {
	t.Helper()
	i := slices.IndexFunc(d.Plan.Items, func(item deletion.Item) bool { return item.Object.UID == o.GetUID() })
	if i < 0 {
		t.Fatalf("the plan lacks %s %s: %+v", o.GetKind(), o.GetName(), d.Plan.Items)
	}
	return d.Plan.Items[i]
}

// WarningOf returns the plan's warning with this code.
func WarningOf(t testing.TB, d deletion.Deletion, code deletion.WarningCode) deletion.Warning {
	t.Helper()
	i := slices.IndexFunc(d.Plan.Warnings, func(warning deletion.Warning) bool { return warning.Code == code })
	if i < 0 {
		t.Fatalf("no %s among %+v", code, d.Plan.Warnings)
	}
	return d.Plan.Warnings[i]
}

// ResultOf returns an object's latest result.
func ResultOf(t testing.TB, d deletion.Deletion, o *unstructured.Unstructured) deletion.Result {
	t.Helper()
	i := slices.IndexFunc(d.Results.Items, func(result deletion.Result) bool { return result.Object.UID == o.GetUID() })
	if i < 0 {
		t.Fatalf("the results lack %s %s: %+v", o.GetKind(), o.GetName(), d.Results.Items)
	}
	return d.Results.Items[i]
}

// WantOutcome also checks what every result promises: a full Status that is Success exactly when the fate was met.
func WantOutcome(t testing.TB, d deletion.Deletion, outcome deletion.Outcome, objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		result := ResultOf(t, d, o)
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
