package restore

import (
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
)

// verdict is what became of one object. Failed is worth a repeat once its cause is mended, and Skipped is not.
type verdict struct {
	outcome deletion.RestoreOutcome
	code    int32
	reason  metav1.StatusReason
	message string
	// passing is set on a failure that may mend itself in a moment.
	passing bool
}

func skipped(code int32, reason metav1.StatusReason, message string) verdict {
	return verdict{outcome: deletion.RestoreSkipped, code: code, reason: reason, message: message}
}

func gone(message string) verdict { return skipped(http.StatusGone, metav1.StatusReasonGone, message) }

func failed(code int32, reason metav1.StatusReason, message string) verdict {
	return verdict{outcome: deletion.RestoreFailed, code: code, reason: reason, message: message}
}

func needs(what string) verdict {
	return failed(http.StatusFailedDependency, "FailedDependency", "It needs "+what+".")
}

var (
	nameTaken = skipped(http.StatusConflict, metav1.StatusReasonAlreadyExists,
		"Another object has its name now, and a restore never overwrites.")
	stillThere  = skipped(http.StatusOK, "", "It still exists.")
	stillGoing  = failed(http.StatusConflict, metav1.StatusReasonConflict, "An object of its name is still being deleted.")
	notOurs     = gone("This deletion did not remove it.")
	ownersGone  = gone("None of its owners comes back, so the garbage collector would have removed it.")
	noNamespace = gone("Its namespace has been deleted, and is not part of this restore.")
	foreign     = skipped(http.StatusConflict, metav1.StatusReasonConflict,
		"Its namespace is not the one that it was in, but a newer one of the same name.")
	outOfTime = failed(http.StatusGatewayTimeout, metav1.StatusReasonTimeout, "The restore ran out of time. Repeat it to go on.")
)

// failure describes an error after a clause such as "It cannot be created". It quotes only Cascade's own words.
func failure(clause string, err error) verdict {
	v := failed(http.StatusInternalServerError, metav1.StatusReasonInternalError, "")
	why := "its content cannot be handled"
	if refusal, ok := errors.AsType[*cluster.Refusal](err); ok {
		v.code, v.reason, v.passing, why = refusal.Code, refusal.Reason, refusal.Passing, refusal.Why
	} else if known, ok := errors.AsType[*deletion.Error](err); ok {
		v.code, v.reason, v.passing, why = http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, true, known.Message
		switch known.Code {
		case deletion.CodeUnknownKind:
			v.code, v.reason = http.StatusNotFound, metav1.StatusReasonNotFound
		case deletion.CodeForbidden:
			v.code, v.reason, v.passing = http.StatusForbidden, metav1.StatusReasonForbidden, false
		}
	}
	v.message = clause + ": " + why + "."
	return v
}

// and adds a sentence.
func (v verdict) and(sentence string) verdict {
	if sentence != "" {
		v.message += " " + sentence
	}
	return v
}
