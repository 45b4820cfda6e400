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
	// The UID of a new object of the same name.
	ReplacedBy types.UID `json:"replacedBy,omitempty" swaggertype:"string"`
	Volume     *Volume   `json:"volume,omitempty"`
	Redacted   bool      `json:"redacted,omitempty"`
} //	@name	Result

// NewResult builds an item's result. An item with no fate is one that the plan lacked.
func NewResult(item Item, outcome Outcome, message string, at time.Time) Result {
	status := NewStatus(item.Object, http.StatusOK, "", message)
	switch {
	case outcome.Meets(item.Fate):
	case outcome == OutcomeTerminating, outcome == OutcomeRemaining:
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

// SkippedResults gives each target of a refused deletion its result.
func SkippedResults(items []Item, message string, at time.Time) []Result {
	var results []Result
	for _, item := range items {
		if item.Direct() {
			results = append(results, NewResult(item, OutcomeSkipped, message, at))
		}
	}
	return results
}
