package client

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// maxProblem bounds what is read of an error, which may come from a proxy.
const maxProblem = 64 << 20

// Error is an answer with an error status. Branch on its Code, or on [deletion.CodeOf] of any error.
//
// Code is empty when the answer was not Cascade's own, such as a proxy's 502.
type Error struct {
	deletion.Problem
	// RetryAfter is how long the server asked the caller to wait, or zero.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Detail }

// Unwrap returns the error as the server raised it, a [*deletion.Error].
func (e *Error) Unwrap() error {
	return &deletion.Error{
		Code: e.Code, Message: e.Detail, Objects: e.Objects, Warnings: e.Warnings, Diff: e.Diff,
		DeletionID: e.DeletionID, RetryAfter: e.RetryAfter,
	}
}

func (e *Error) temporary() bool {
	switch e.Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return e.Code == deletion.CodeInFlight
}

func errorOf(response *http.Response) *Error {
	e := &Error{}
	if json.NewDecoder(io.LimitReader(response.Body, maxProblem)).Decode(&e.Problem) != nil || e.Code == "" || e.Detail == "" {
		e = foreign(response)
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	}
	return e
}

// foreign is the error for an answer that Cascade would not have given.
func foreign(response *http.Response) *Error {
	detail := fmt.Sprintf("%s answered %s, and not as Cascade does", response.Request.URL.Host, response.Status)
	if location := response.Header.Get("Location"); location != "" {
		detail += fmt.Sprintf("; it points to %.200q", location)
	}
	return &Error{Problem: deletion.Problem{Title: http.StatusText(response.StatusCode), Status: response.StatusCode, Detail: detail}}
}
