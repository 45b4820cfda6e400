package cluster

import (
	"net/http"
	"strings"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/deletion"
)

// Fault says how to react to an error from an Actor.
type Fault string

// The faults. Classify gives the empty one for a nil error.
const (
	// NotFound is a Status that names the object as not found. It proves that the object is gone.
	NotFound Fault = "NotFound"
	// Conflict is a failed precondition: the object has changed, or another has its name.
	Conflict Fault = "Conflict"
	// Forbidden means that the caller lacks the right.
	Forbidden Fault = "Forbidden"
	// Denied is a refusal by admission, by a fail-closed webhook that fails, or by the API server's own rules.
	Denied Fault = "Denied"
	// Unavailable is a passing failure, after which the request may or may not have been carried out.
	Unavailable Fault = "Unavailable"
)

// Classify sorts an error from an Actor. Kubernetes tells several of these apart only by their words.
func Classify(err error) Fault {
	if err == nil {
		return ""
	}
	switch deletion.CodeOf(err) {
	case deletion.CodeForbidden, deletion.CodeUnauthenticated:
		return Forbidden
	case deletion.CodeInvalidRequest:
		return Denied
	}
	status, ok := kube.StatusOf(err)
	if !ok {
		return Unavailable
	}
	says := func(words string) bool { return strings.Contains(status.Message, words) }
	switch code := status.Code; {
	// A webhook chooses its own code, even 404.
	case says(`admission webhook "`), says(`failed calling webhook "`), says("ValidatingAdmissionPolicy '"):
		return Denied
	case kube.MissingName(err) != "":
		return NotFound
	case code == http.StatusConflict:
		return Conflict
	case code == http.StatusForbidden && says(`User "`) && says(`" cannot `):
		return Forbidden
	case code == http.StatusForbidden, code == http.StatusUnprocessableEntity,
		code == http.StatusBadRequest, code == http.StatusMethodNotAllowed:
		return Denied
	}
	return Unavailable
}
