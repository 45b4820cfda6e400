package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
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
	status, ok := statusOf(err)
	if !ok {
		return Unavailable
	}
	says := func(words string) bool { return strings.Contains(status.Message, words) }
	switch code := status.Code; {
	// A webhook chooses its own code, even 404.
	case says(`admission webhook "`), says(`failed calling webhook "`), says("ValidatingAdmissionPolicy '"):
		return Denied
	case missingName(err) != "":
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

func statusOf(err error) (metav1.Status, bool) {
	if known, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return known.ErrStatus, true
	}
	return metav1.Status{}, false
}

// answered reports whether the error is the server's reply, and not the lack of one.
func answered(err error) bool {
	_, ok := statusOf(err)
	return ok
}

// missingName is the name that the server itself says is not found. It is empty for a bare 404, such as that of an
// unserved version, even though client-go writes the requested name into those.
func missingName(err error) string {
	status, ok := statusOf(err)
	if !ok || status.Code != http.StatusNotFound || status.Details == nil || apierrors.IsUnexpectedServerError(err) {
		return ""
	}
	return status.Details.Name
}

// unavailable is the error for a cluster that does not answer, unless it is the caller who has left.
func (c *Cluster) unavailable(ctx context.Context, cause error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return tryLater("cluster %s is not available", c.name).Because(cause)
}

func tryLater(format string, args ...any) *deletion.Error {
	err := deletion.Errorf(deletion.CodeClusterUnavailable, format, args...)
	err.RetryAfter = 2 * time.Second
	return err
}

// errUnserved means that discovery no longer has the kind.
var errUnserved = errors.New("the kind is no longer served")

// unreadable is the failure of one kind, in a cluster that otherwise answers.
type unreadable struct {
	resource *plan.Resource
	cause    error
}

func (u *unreadable) Error() string {
	return fmt.Sprintf("read %s: %v", u.resource.GroupResource(), u.cause)
}

func (u *unreadable) Unwrap() error { return u.cause }

// unread describes the failure in words of our own, since the server's may name objects.
func (u *unreadable) unread() plan.Unread {
	unread := plan.Unread{Resource: u.resource, GroupVersion: u.resource.GroupVersion()}
	switch status, _ := statusOf(u.cause); {
	case errors.Is(u.cause, errHung):
		unread.Cause = errHung.Error()
	case status.Code == http.StatusForbidden:
		unread.Cause = "Cascade's own account may not read it"
	case strings.Contains(status.Message, "conversion webhook"):
		unread.Cause = "its conversion webhook fails"
	case status.Code == http.StatusServiceUnavailable && u.resource.Aggregated:
		unread.Resource, unread.Cause = nil, groupDown
	case status.Code != 0:
		unread.Cause = fmt.Sprintf("the API server answers %d %s", status.Code, http.StatusText(int(status.Code)))
	default:
		unread.Cause = "its replies cannot be read"
	}
	return unread
}

const groupDown = "its API server is not available"

// explain turns the failure of a read into an error that a caller may see.
func (c *Cluster) explain(ctx context.Context, r *plan.Resource, err error) error {
	failed, ofKind := errors.AsType[*unreadable](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errUnserved):
		return deletion.Errorf(deletion.CodeUnknownKind, "%s is no longer served", r.GroupResource()).Because(err)
	case !ofKind:
		return c.unavailable(ctx, err)
	}
	explained := tryLater("%s cannot be read: %s", r.GroupResource(), failed.unread().Cause)
	switch {
	case apierrors.IsForbidden(err):
		explained.Code, explained.RetryAfter = deletion.CodeForbidden, 0
	case apierrors.IsMethodNotSupported(err):
		explained.Code, explained.RetryAfter = deletion.CodeInvalidRequest, 0
	}
	return explained.Because(err)
}
