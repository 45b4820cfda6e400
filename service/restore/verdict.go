package restore

import (
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
)

// verdict is what became of one object. It is Skipped only if nothing is needed.
type verdict struct {
	outcome deletion.RestoreOutcome
	code    int32
	reason  metav1.StatusReason
	message string
	// passing is set on a failure that may mend itself in a moment, and lasting on one that others do not wait for.
	passing, lasting bool
}

func needless(message string) verdict {
	return verdict{outcome: deletion.RestoreSkipped, code: http.StatusOK, message: message}
}

func lasting(code int32, reason metav1.StatusReason, message string) verdict {
	return verdict{outcome: deletion.RestoreFailed, code: code, reason: reason, message: message, lasting: true}
}

func gone(message string) verdict { return lasting(http.StatusGone, metav1.StatusReasonGone, message) }

func failed(code int32, reason metav1.StatusReason, message string) verdict {
	return verdict{outcome: deletion.RestoreFailed, code: code, reason: reason, message: message}
}

func needs(what string) verdict {
	return failed(http.StatusFailedDependency, "FailedDependency", "It needs "+what+".")
}

var (
	stillThere = needless("It still exists.")
	notOurs    = needless("This deletion did not remove it.")
	ownersGone = needless("None of its owners comes back, so the garbage collector would have removed it.")

	nameTaken = lasting(http.StatusConflict, metav1.StatusReasonAlreadyExists,
		"Another object has its name now, and a restore never overwrites. To have this one back, delete that one and repeat the restore.")
	stillGoing  = failed(http.StatusConflict, metav1.StatusReasonConflict, "An object of its name is still being deleted. Repeat the restore once it has gone.")
	noNamespace = gone("Its namespace has been deleted, and is not part of this restore." + fromManifest)
	foreign     = lasting(http.StatusConflict, metav1.StatusReasonConflict,
		"Its namespace is not the one that it was in, but a newer one of the same name, which may be someone else's.")
	interrupted = failed(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, "The restore was interrupted. Repeat it to go on.")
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
	if errors.Is(err, ErrDamaged) {
		why = "its snapshots were erased or damaged meanwhile"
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
