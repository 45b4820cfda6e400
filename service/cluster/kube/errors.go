package kube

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

// StatusOf returns the answer of the server that the error carries.
func StatusOf(err error) (metav1.Status, bool) {
	if known, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return known.ErrStatus, true
	}
	return metav1.Status{}, false
}

// answered reports whether the error is the server's reply, and not the lack of one.
func answered(err error) bool {
	_, ok := StatusOf(err)
	return ok
}

// MissingName is the name that the server itself says is not found. It is empty for a bare 404, such as that of an
// unserved version, even though client-go writes the requested name into those.
func MissingName(err error) string {
	status, ok := StatusOf(err)
	if !ok || status.Code != http.StatusNotFound || status.Details == nil || apierrors.IsUnexpectedServerError(err) {
		return ""
	}
	return status.Details.Name
}

// Unavailable is the error for a cluster that does not answer, unless it is the caller who has left.
func (c *Client) Unavailable(ctx context.Context, cause error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return TryLater("cluster %s is not available", c.name).Because(cause)
}

// TryLater is the error for a failure that may pass.
func TryLater(format string, args ...any) *deletion.Error {
	err := deletion.Errorf(deletion.CodeClusterUnavailable, format, args...)
	err.RetryAfter = 2 * time.Second
	return err
}

// ErrUnserved means that discovery no longer has the kind.
var ErrUnserved = errors.New("the kind is no longer served")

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
	switch status, _ := StatusOf(u.cause); {
	case errors.Is(u.cause, errHung):
		unread.Cause = errHung.Error()
	case status.Code == http.StatusForbidden:
		unread.Cause = "Cascade's own account may not read it"
	case strings.Contains(status.Message, "conversion webhook"):
		unread.Cause = "its conversion webhook fails"
	case status.Code == http.StatusServiceUnavailable && u.resource.Aggregated:
		unread.Resource, unread.Cause = nil, GroupDown
	case status.Code != 0:
		unread.Cause = fmt.Sprintf("the API server answers %d %s", status.Code, http.StatusText(int(status.Code)))
	default:
		unread.Cause = "its replies cannot be read"
	}
	return unread
}

// GroupDown is why the kinds of an extension server that does not answer cannot be read.
const GroupDown = "its API server is not available"

// Explain turns the failure of a read into an error that a caller may see.
func (c *Client) Explain(ctx context.Context, r *plan.Resource, err error) error {
	failed, ofKind := errors.AsType[*unreadable](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrUnserved):
		return deletion.Errorf(deletion.CodeUnknownKind, "%s is no longer served", r.GroupResource()).Because(err)
	case !ofKind:
		return c.Unavailable(ctx, err)
	}
	explained := TryLater("%s cannot be read: %s", r.GroupResource(), failed.unread().Cause)
	switch {
	case apierrors.IsForbidden(err):
		explained.Code, explained.RetryAfter = deletion.CodeForbidden, 0
	case apierrors.IsMethodNotSupported(err):
		explained.Code, explained.RetryAfter = deletion.CodeInvalidRequest, 0
	}
	return explained.Because(err)
}

// Unreadable blames one kind for a failure.
func Unreadable(r *plan.Resource, cause error) error { return &unreadable{r, cause} }

// AsUnread describes an error that is one kind's, in a cluster that otherwise answers.
func AsUnread(err error) (_ plan.Unread, ofKind bool) {
	failed, ofKind := errors.AsType[*unreadable](err)
	if !ofKind {
		return plan.Unread{}, false
	}
	return failed.unread(), true
}
