package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/cascade/cascade/cmd/cascade/internal/cli/view"
	"github.com/cascade/cascade/service/deletion"
)

// The exit statuses. 2 is left out, because Go exits with it on a crash.
const (
	ExitOK               = 0
	ExitError            = 1
	ExitRefused          = 3
	ExitBlocked          = 4
	ExitFailed           = 5
	ExitAwaitingApproval = 6
	ExitCancelled        = 7
	ExitInterrupted      = 130
)

// exit ends a command that has already said all there is to say.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// unconfirmed says that a person's consent is missing, and that nothing was done.
type unconfirmed string

func (u unconfirmed) Error() string { return string(u) }

var exitOfState = map[deletion.State]exit{
	deletion.StateRefused: ExitRefused, deletion.StateBlocked: ExitBlocked, deletion.StateFailed: ExitFailed,
	deletion.StateAwaitingApproval: ExitAwaitingApproval, deletion.StateCancelled: ExitCancelled,
}

// verdict returns the error that ends a command which left a deletion in a state.
func verdict(state deletion.State) error {
	if status, unhappy := exitOfState[state]; unhappy {
		return status
	}
	return nil
}

// Report shows the error of a command, which may be nil, and returns the exit status.
func Report(ctx context.Context, to view.View, err error) int {
	if err == nil {
		return ExitOK
	}
	if status, ok := errors.AsType[exit](err); ok {
		return int(status)
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		return ExitInterrupted
	}
	to.Error(err)
	if _, ok := errors.AsType[unconfirmed](err); ok {
		return ExitRefused
	}
	switch deletion.CodeOf(err) {
	case deletion.CodeForbidden, deletion.CodeProtected, deletion.CodePolicyDenied, deletion.CodeAdmissionDenied,
		deletion.CodePlanTooLarge, deletion.CodePlanStale, deletion.CodeUIDMismatch, deletion.CodeDangerNotAcknowledged,
		deletion.CodePolicyNotApplicable:
		return ExitRefused
	}
	return ExitError
}
