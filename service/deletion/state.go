package deletion

import "slices"

// State is where a deletion stands.
type State string //	@name	State

// The states. The set is closed.
const (
	StatePlanned          State = "Planned"
	StateAwaitingApproval State = "AwaitingApproval"
	StateRunning          State = "Running"
	StateBlocked          State = "Blocked"
	StateSucceeded        State = "Succeeded"
	StateFailed           State = "Failed"
	StateCancelled        State = "Cancelled"
	StateRefused          State = "Refused"
)

// States lists every state.
var States = []State{
	StatePlanned, StateAwaitingApproval, StateRunning, StateBlocked, StateSucceeded, StateFailed, StateCancelled, StateRefused,
}

// transitions are the only changes of state. Every record enters the log as Planned.
var transitions = map[State][]State{
	StatePlanned:          {StateAwaitingApproval, StateRunning, StateRefused},
	StateAwaitingApproval: {StateRunning, StateCancelled, StateRefused},
	StateRunning:          {StateBlocked, StateSucceeded, StateFailed, StateCancelled, StateRefused},
	StateBlocked:          {StateSucceeded, StateFailed, StateCancelled, StateRefused},
}

// CanBecome reports whether a deletion may move on to another state.
func (s State) CanBecome(next State) bool { return slices.Contains(transitions[s], next) }

// Done reports whether the state is final.
func (s State) Done() bool { return slices.Contains(States, s) && transitions[s] == nil }

// Active reports whether the deletion is being carried out or watched.
func (s State) Active() bool { return s == StateRunning || s == StateBlocked }
