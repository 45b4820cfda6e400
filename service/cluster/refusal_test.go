package cluster

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestARefusalQuotesNoValue(t *testing.T) {
	const value = "hunter2"
	answer := func(code int32, message string, fields ...string) error {
		status := metav1.Status{Code: code, Message: message + value, Reason: value, Details: &metav1.StatusDetails{Name: value}}
		for _, field := range fields {
			status.Details.Causes = append(status.Details.Causes, metav1.StatusCause{Field: field, Message: value, Type: value})
		}
		return &apierrors.StatusError{ErrStatus: status}
	}
	for _, c := range []struct {
		err     error
		why     string
		passing bool
	}{
		{answer(422, `admission webhook "vault.example.com" denied the request: `, value), "the admission webhook vault.example.com denies it", false},
		{answer(404, `admission webhook "a.example.com" denied the request: admission webhook "`+value+`" denied`), "the admission webhook a.example.com denies it", false},
		{answer(500, `Internal error occurred: failed calling webhook "a.example.com": `), "the admission webhook a.example.com does not answer", false},
		{answer(422, `secrets "db" is forbidden: ValidatingAdmissionPolicy 'strong' with binding 'b' denied request: `), "the admission policy strong denies it", false},
		{answer(403, `secrets is forbidden: User "bo" cannot create resource `), "you lack the right", false},
		{answer(403, `pods "web" is forbidden: exceeded quota: `), "it exceeds a ResourceQuota", false},
		{answer(403, `pods "web" is forbidden: error looking up service account `), "its ServiceAccount does not exist", true},
		{answer(403, "no: "), "admission denies it", false},
		{answer(422, "Invalid value: ", "data["+value+"]", "data[other]", "spec.ports[1].nodePort", "<nil>"), "it is not valid at data, spec.ports[1].nodePort", false},
		{answer(400, "cannot be handled: "), "it is not valid", false},
		{answer(409, "exists: "), "it is being changed by someone else", true},
		{answer(500, "conversion failed: "), "the API server failed or did not answer", true},
		{errors.New("cannot decode " + value), "the API server failed or did not answer", true},
	} {
		got := refusalOf(c.err)
		if got.Why != c.why || got.Passing != c.passing || strings.Contains(fmt.Sprintf("%#v", got), value) {
			t.Errorf("%v: got %#v, want %q, passing %t", c.err, got, c.why, c.passing)
		}
	}
}
