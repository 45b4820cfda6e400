package deletion

import (
	"errors"
	"fmt"
	"time"
)

// Code names a kind of error. Codes are stable; later releases may add more.
type Code string

// The codes that a call can answer with.
const (
	CodeInvalidRequest        Code = "InvalidRequest"
	CodeUnknownKind           Code = "UnknownKind"
	CodeAmbiguousKind         Code = "AmbiguousKind"
	CodeUnauthenticated       Code = "Unauthenticated"
	CodeForbidden             Code = "Forbidden"
	CodeProtected             Code = "Protected"
	CodePolicyDenied          Code = "PolicyDenied"
	CodeAdmissionDenied       Code = "AdmissionDenied"
	CodeNotFound              Code = "NotFound"
	CodeMethodNotAllowed      Code = "MethodNotAllowed"
	CodePlanStale             Code = "PlanStale"
	CodeUIDMismatch           Code = "UIDMismatch"
	CodeDangerNotAcknowledged Code = "DangerNotAcknowledged"
	CodePolicyNotApplicable   Code = "PolicyNotApplicable"
	CodeWrongState            Code = "WrongState"
	CodeInFlight              Code = "InFlight"
	CodeTooLarge              Code = "TooLarge"
	CodePlanTooLarge          Code = "PlanTooLarge"
	CodeIdempotencyMismatch   Code = "IdempotencyMismatch"
	CodeRateLimited           Code = "RateLimited"
	CodeInternal              Code = "Internal"
	CodeClusterUnavailable    Code = "ClusterUnavailable"
	CodeStoreUnavailable      Code = "StoreUnavailable"
)

// The codes that appear only in the error of a Refused or Failed deletion.
const (
	CodeRejected        Code = "Rejected"
	CodeApprovalExpired Code = "ApprovalExpired"
	CodeDeleteRefused   Code = "DeleteRefused"
	CodePlanNotMet      Code = "PlanNotMet"
	CodeTimedOut        Code = "TimedOut"
	// CodeNotCarriedOut ends the record of another tool's DELETE that Cascade admitted, and that had no effect.
	CodeNotCarriedOut Code = "NotCarriedOut"
)

// Error is an error that a caller may read, with the evidence behind it.
type Error struct {
	Code     Code
	Message  string
	Objects  []ObjectRef
	Warnings []Warning
	Diff     []Difference
	// DeletionID is set when the refusal was recorded.
	DeletionID string
	RetryAfter time.Duration
	// Cause is for the server's log, and is never shown to a caller.
	Cause error
}

// Errorf builds an Error.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// About adds the objects that the error concerns.
func (e *Error) About(objects ...ObjectRef) *Error {
	e.Objects = append(e.Objects, objects...)
	return e
}

// Because adds the internal cause.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

// Failure is the part of the error that a record keeps.
func (e *Error) Failure() *Failure { return &Failure{Code: e.Code, Message: e.Message, Diff: e.Diff} }

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + ": " + e.Cause.Error()
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Cause }

// CodeOf returns the code of the first Error in err's chain, or "".
func CodeOf(err error) Code {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Code
	}
	return ""
}

// Failure says why a deletion was refused or failed.
type Failure struct {
	Code    Code   `json:"code" swaggertype:"string"`
	Message string `json:"message"`
	// For PlanStale: the first 100 ways in which the cluster had moved away from the plan.
	Diff []Difference `json:"diff,omitempty"`
} //	@name	Failure

// InField says which field of a request an error is about, unless the fault is the cluster's.
func InField(field string, err error) error {
	known, ok := errors.AsType[*Error](err)
	if !ok || known.Code == CodeClusterUnavailable {
		return err
	}
	placed := *known
	placed.Message = field + ": " + known.Message
	return &placed
}

// Where words a namespace for a message. The empty one stands for all.
func Where(namespace string) string {
	if namespace == "" {
		return "across the cluster"
	}
	return "in the namespace " + namespace
}

// Stale is the error for a plan that the cluster has moved away from.
func Stale(diff ...Difference) *Error {
	const maxDiff = 100
	err := Errorf(CodePlanStale, "The cluster has changed since this plan was made, so preview it again. %s", diff[0].Message)
	err.Diff = diff[:min(len(diff), maxDiff)]
	return err
}

// Difference is one way in which the cluster has moved away from a saved plan.
type Difference struct {
	// Absent for a new danger.
	Object *ObjectRef `json:"object,omitempty"`
	// The fate in the saved plan; absent if it lacked the object.
	Was     Fate   `json:"was,omitempty"`
	Now     Fate   `json:"now,omitempty"`
	Message string `json:"message"`
} //	@name	Difference

// Problem is an error as the API sends it (RFC 9457).
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// The stable name of the error.
	Code     Code         `json:"code" swaggertype:"string"`
	Objects  []ObjectRef  `json:"objects,omitempty"`
	Warnings []Warning    `json:"warnings,omitempty"`
	Diff     []Difference `json:"diff,omitempty"`
	// The record of the refusal, when one was made.
	DeletionID string `json:"deletionId,omitempty"`
	RequestID  string `json:"requestId,omitempty"`
} //	@name	Problem
