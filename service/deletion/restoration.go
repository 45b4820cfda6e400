package deletion

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RestoredAnnotation marks a restored object. Its value begins with the deletion's id and a slash.
const RestoredAnnotation = "cascade/restored"

// WarnStaysOrphaned marks objects that a deletion released from their owner, and that a restore does not hand back.
const WarnStaysOrphaned WarningCode = "StaysOrphaned"

// RestoreRequest asks to re-create what a deletion removed.
type RestoreRequest struct {
	// Say what would come back, and change nothing.
	DryRun bool   `json:"dryRun,omitempty"`
	Reason string `json:"reason,omitempty"`
} //	@name	RestoreRequest

// Restoration says what came back, or would, with one result per deleted object.
//
// The audit log holds a large one as several entries in a row, which share all but their items.
type Restoration struct {
	DeletionID string         `json:"deletionId"`
	DryRun     bool           `json:"dryRun"`
	Actor      string         `json:"actor"`
	At         time.Time      `json:"at" format:"date-time"`
	Summary    RestoreSummary `json:"summary"`
	// What no restore brings back, such as a disk's content.
	Warnings []Warning       `json:"warnings"`
	Items    []RestoreResult `json:"items"`
} //	@name	Restoration

// RestoreResult is what a restore did, or would do, for one object.
type RestoreResult struct {
	// The object as it was deleted, with its old UID.
	Object ObjectRef `json:"object"`
	// Restored, AlreadyRestored, Skipped or Failed.
	Outcome RestoreOutcome `json:"outcome" swaggertype:"string"`
	// The UID of the restored object. A Failed result has one if the object is back, but not yet joined to its owner or volume.
	NewUID types.UID `json:"newUID,omitempty" swaggertype:"string"`
	// Success exactly when the object is there, or its controller makes another.
	Status   metav1.Status `json:"status"`
	Redacted bool          `json:"redacted,omitempty"`
} //	@name	RestoreResult

// RestoreOutcome is what a restore did with an object.
type RestoreOutcome string

// The outcomes of a restore.
const (
	RestoreRestored RestoreOutcome = "Restored"
	RestoreAlready  RestoreOutcome = "AlreadyRestored"
	RestoreSkipped  RestoreOutcome = "Skipped"
	RestoreFailed   RestoreOutcome = "Failed"
)

// RestoreSummary counts a restoration's results by outcome.
type RestoreSummary struct {
	Total           int `json:"total"`
	Restored        int `json:"restored"`
	AlreadyRestored int `json:"alreadyRestored"`
	Skipped         int `json:"skipped"`
	Failed          int `json:"failed"`
} //	@name	RestoreSummary

// Add counts one more result.
func (s *RestoreSummary) Add(outcome RestoreOutcome) {
	s.Total++
	switch outcome {
	case RestoreRestored:
		s.Restored++
	case RestoreAlready:
		s.AlreadyRestored++
	case RestoreSkipped:
		s.Skipped++
	case RestoreFailed:
		s.Failed++
	}
}
