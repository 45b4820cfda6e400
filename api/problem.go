package api

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/cascade/cascade/service/deletion"
)

const (
	problemType = "application/problem+json"
	// statusClientClosed is logged, by nginx's convention, for a caller that hung up before its answer.
	statusClientClosed = 499
)

var statusOf = map[deletion.Code]int{
	deletion.CodeInvalidRequest:        http.StatusBadRequest,
	deletion.CodeUnknownKind:           http.StatusBadRequest,
	deletion.CodeAmbiguousKind:         http.StatusBadRequest,
	deletion.CodeUnauthenticated:       http.StatusUnauthorized,
	deletion.CodeForbidden:             http.StatusForbidden,
	deletion.CodeProtected:             http.StatusForbidden,
	deletion.CodePolicyDenied:          http.StatusForbidden,
	deletion.CodeAdmissionDenied:       http.StatusForbidden,
	deletion.CodeNotFound:              http.StatusNotFound,
	deletion.CodeMethodNotAllowed:      http.StatusMethodNotAllowed,
	deletion.CodePlanStale:             http.StatusConflict,
	deletion.CodeUIDMismatch:           http.StatusConflict,
	deletion.CodeDangerNotAcknowledged: http.StatusConflict,
	deletion.CodePolicyNotApplicable:   http.StatusConflict,
	deletion.CodeWrongState:            http.StatusConflict,
	deletion.CodeInFlight:              http.StatusConflict,
	deletion.CodeTooLarge:              http.StatusRequestEntityTooLarge,
	deletion.CodePlanTooLarge:          http.StatusUnprocessableEntity,
	deletion.CodeIdempotencyMismatch:   http.StatusUnprocessableEntity,
	deletion.CodeRateLimited:           http.StatusTooManyRequests,
	deletion.CodeInternal:              http.StatusInternalServerError,
	deletion.CodeClusterUnavailable:    http.StatusServiceUnavailable,
	deletion.CodeStoreUnavailable:      http.StatusServiceUnavailable,
}

// fail is the one place where an error becomes a response. The cause goes to the log, never to the caller.
func (s *server) fail(c *gin.Context, err error) {
	_ = c.Error(err)
	c.Abort()
	if c.Writer.Written() {
		// Breaking the connection is the only way left to say that the body is not whole.
		panic(http.ErrAbortHandler)
	}
	if errors.Is(c.Request.Context().Err(), context.Canceled) {
		c.Status(statusClientClosed)
		return
	}
	known, ok := errors.AsType[*deletion.Error](err)
	if !ok || statusOf[known.Code] == 0 {
		known = deletion.Errorf(deletion.CodeInternal, "Something went wrong. The server's log has the cause, under this request's id.")
	}
	status := statusOf[known.Code]
	if known.RetryAfter > 0 || status == http.StatusServiceUnavailable || known.Code == deletion.CodeInFlight {
		c.Header("Retry-After", strconv.Itoa(max(1, int(math.Ceil(known.RetryAfter.Seconds())))))
	}
	if status == http.StatusUnauthorized {
		c.Header("WWW-Authenticate", "Bearer")
	}
	if known.DeletionID != "" {
		c.Set(deletionIDKey{}, known.DeletionID)
	}
	c.Header("Content-Type", problemType)
	c.JSON(status, deletion.Problem{
		Type: "urn:cascade:problem:" + string(known.Code), Title: http.StatusText(status), Status: status, Detail: known.Message,
		Code: known.Code, Objects: known.Objects, Warnings: known.Warnings, Diff: known.Diff, DeletionID: known.DeletionID,
		RequestID: c.Writer.Header().Get(requestIDHeader),
	})
}
