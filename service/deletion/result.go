package deletion

import (
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Outcome is what was seen to happen to an object.
type Outcome string //	@name	Outcome

// The outcomes. The set is closed.
const (
	OutcomeDeleted     Outcome = "Deleted"
	OutcomeAlreadyGone Outcome = "AlreadyGone"
	OutcomeOrphaned    Outcome = "Orphaned"
	OutcomeKept        Outcome = "Kept"
	OutcomeLeftBehind  Outcome = "LeftBehind"
	OutcomeTerminating Outcome = "Terminating"
	OutcomeRemaining   Outcome = "Remaining"
	OutcomeFailed      Outcome = "Failed"
	OutcomeSkipped     Outcome = "Skipped"
)

// Outcomes lists every outcome.
var Outcomes = []Outcome{
	OutcomeDeleted, OutcomeAlreadyGone, OutcomeOrphaned, OutcomeKept, OutcomeLeftBehind,
	OutcomeTerminating, OutcomeRemaining, OutcomeFailed, OutcomeSkipped,
}

// Gone reports whether the object no longer exists.
func (o Outcome) Gone() bool { return o == OutcomeDeleted || o == OutcomeAlreadyGone }

// Unsettled reports whether the object was still on its way.
func (o Outcome) Unsettled() bool { return o == OutcomeTerminating || o == OutcomeRemaining }

// Meets reports whether this outcome is what the fate foretold.
func (o Outcome) Meets(fate Fate) bool {
	switch fate {
	case FateDelete:
		return o.Gone()
	case FateOrphan:
		return o == OutcomeOrphaned
	case FateKeep:
		return o == OutcomeKept
	case FateLeftover:
		return o == OutcomeLeftBehind
	}
	return false
}

// Result is what happened to one object, in one shape for every kind and every outcome.
type Result struct {
	Object ObjectRef `json:"object"`
	// Absent for an object that went with the cascade though the plan lacked it.
	Planned Fate      `json:"planned,omitempty"`
	Outcome Outcome   `json:"outcome"`
	At      time.Time `json:"at" format:"date-time"`
	// Success exactly when the object met its planned fate.
	Status metav1.Status `json:"status"`
	// Whose DELETE came first, for the object or for what took it along: ThisDeletion or SomeoneElse. Absent where
	// that is not known, as after a lost reply.
	DeletedBy Deleter `json:"deletedBy,omitempty" swaggertype:"string"`
	// The UID of a new object of the same name.
	ReplacedBy types.UID `json:"replacedBy,omitempty" swaggertype:"string"`
	Volume     *Volume   `json:"volume,omitempty"`
	Redacted   bool      `json:"redacted,omitempty"`
} //	@name	Result

// Deleter says whose DELETE began an object's deletion.
type Deleter string

// The deleters. Someone else may be another deletion, whose own result then says ThisDeletion.
const (
	ThisDeletion Deleter = "ThisDeletion"
	SomeoneElse  Deleter = "SomeoneElse"
)

// Attribution says whose DELETE came first for a target that has no result yet.
type Attribution struct {
	UID       types.UID `json:"uid"`
	DeletedBy Deleter   `json:"deletedBy"`
}

// NewResult builds an item's result. An item with no fate is one that the plan lacked.
func NewResult(item Item, outcome Outcome, message string, at time.Time) Result {
	status := NewStatus(item.Object, http.StatusOK, "", message)
	switch {
	case outcome.Meets(item.Fate):
	case outcome.Unsettled():
		status = NewStatus(item.Object, http.StatusGatewayTimeout, metav1.StatusReasonTimeout, message)
	default:
		status = NewStatus(item.Object, http.StatusConflict, metav1.StatusReasonConflict, message)
	}
	return Result{Object: item.Object, Planned: item.Fate, Outcome: outcome, At: at, Status: status, Volume: item.Volume}
}

// NewStatus builds a full Status about an object. Any code but a 2xx makes it a Failure.
func NewStatus(object ObjectRef, code int32, reason metav1.StatusReason, message string) metav1.Status {
	verdict := metav1.StatusFailure
	if code >= http.StatusOK && code < http.StatusMultipleChoices {
		verdict = metav1.StatusSuccess
	}
	return metav1.Status{
		TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"},
		Status:   verdict,
		Code:     code,
		Reason:   reason,
		Message:  message,
		// As in the API server's own answers, kind holds the plural resource.
		Details: &metav1.StatusDetails{Group: object.Group(), Kind: object.Resource, Name: object.Name, UID: object.UID},
	}
}

// Results is a deletion's summary and its first results.
type Results struct {
	Summary ResultSummary `json:"summary"`
	// The first 1,000 results; empty in lists.
	Items         []Result `json:"items"`
	NextPageToken string   `json:"nextPageToken"`
} //	@name	Results

// ResultSummary counts a deletion's objects by their latest outcome.
type ResultSummary struct {
	Total int `json:"total"`
	// Objects that have no result yet.
	Pending     int `json:"pending"`
	Deleted     int `json:"deleted"`
	AlreadyGone int `json:"alreadyGone"`
	Orphaned    int `json:"orphaned"`
	Kept        int `json:"kept"`
	LeftBehind  int `json:"leftBehind"`
	Terminating int `json:"terminating"`
	Remaining   int `json:"remaining"`
	Failed      int `json:"failed"`
	Skipped     int `json:"skipped"`
} //	@name	ResultSummary

// Add counts n more objects, or fewer when n is negative. The empty outcome counts as pending.
func (s *ResultSummary) Add(outcome Outcome, n int) {
	s.Total += n
	switch outcome {
	case OutcomeDeleted:
		s.Deleted += n
	case OutcomeAlreadyGone:
		s.AlreadyGone += n
	case OutcomeOrphaned:
		s.Orphaned += n
	case OutcomeKept:
		s.Kept += n
	case OutcomeLeftBehind:
		s.LeftBehind += n
	case OutcomeTerminating:
		s.Terminating += n
	case OutcomeRemaining:
		s.Remaining += n
	case OutcomeFailed:
		s.Failed += n
	case OutcomeSkipped:
		s.Skipped += n
	default:
		s.Pending += n
	}
}

// Blocker is a root cause of a deletion's waiting.
type Blocker struct {
	// The object that is held up.
	Object ObjectRef `json:"object"`
	// Finalizer, Owner, Dependent, Kubelet, ClaimUser, Admission, APIService or GarbageCollector.
	Type WaitType `json:"type" swaggertype:"string"`
	// The finalizer, or the name of the cause.
	Name string `json:"name,omitempty"`
	// The object that name refers to, when it is one.
	Cause    *ObjectRef `json:"cause,omitempty"`
	Message  string     `json:"message"`
	Redacted bool       `json:"redacted,omitempty"`
} //	@name	Blocker

// RefusedResults gives each target of a refused deletion its result.
func RefusedResults(items []Item) []Result {
	return SkippedResults(items, "The deletion was refused, so it was not touched.", Now())
}

// SkippedResults gives each target of a deletion that never began its result.
func SkippedResults(items []Item, message string, at time.Time) []Result {
	var results []Result
	for _, item := range items {
		if item.Direct() {
			results = append(results, NewResult(item, OutcomeSkipped, message, at))
		}
	}
	return results
}
