package cluster

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster/kube"
)

// Refusal is a cluster's answer to a write that carried an object's content, put in Cascade's own words.
//
// Validation and admission quote the values that they dislike, and those can be a Secret's. So nothing of the answer is
// kept but its code, the name of the webhook or policy, and the paths of the invalid fields.
type Refusal struct {
	Code   int32
	Reason metav1.StatusReason
	// Why is a clause, such as "you lack the right".
	Why    string
	Fields []string
	// Passing is set when the same write may well succeed in a moment.
	Passing bool
}

func (r *Refusal) Error() string { return r.Why }

func lacksRight() *Refusal {
	return &Refusal{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Why: "you lack the right"}
}

// The API server writes these before anything that a webhook or a policy has to say.
var (
	deniedByWebhook = regexp.MustCompile(`^admission webhook "([^"\s]+)" denied`)
	webhookDown     = regexp.MustCompile(`^Internal error occurred: failed calling webhook "([^"\s]+)"`)
	deniedByPolicy  = regexp.MustCompile(`^\S+ "[^"]*" is forbidden: ValidatingAdmissionPolicy '([^'\s]+)'`)
	// fieldPath stops at a map's key, which is content.
	fieldPath = regexp.MustCompile(`^[A-Za-z]+(?:\.[A-Za-z0-9]+|\[[0-9]+\])*`)
)

// builtInDenials puts the refusals of Kubernetes' own admission in other words.
var builtInDenials = []struct {
	says, why string
	passing   bool
}{
	{"violates PodSecurity", "it violates the namespace's Pod Security level", false},
	{"exceeded quota", "it exceeds a ResourceQuota", false},
	{"failed quota", "it lacks a limit that a ResourceQuota requires", false},
	{"status unknown for quota", "a ResourceQuota has not been counted yet", true},
	{"attempting to grant RBAC permissions", "it grants rights that you do not hold", false},
	{"because it is being terminated", "its namespace is being deleted", false},
	{"definition is terminating", "its CustomResourceDefinition is being deleted", false},
	{"error looking up service account", "its ServiceAccount does not exist", true},
	{"no PriorityClass with name", "its PriorityClass does not exist", true},
	{"pod rejected: RuntimeClass", "its RuntimeClass does not exist", true},
}

func refusalOf(err error) *Refusal {
	status, _ := kube.StatusOf(err)
	denied := func(why string) *Refusal {
		return &Refusal{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Why: why}
	}
	if match := deniedByWebhook.FindStringSubmatch(status.Message); match != nil {
		return denied("the admission webhook " + match[1] + " denies it")
	}
	if match := deniedByPolicy.FindStringSubmatch(status.Message); match != nil {
		return denied("the admission policy " + match[1] + " denies it")
	}
	if match := webhookDown.FindStringSubmatch(status.Message); match != nil {
		why := "the admission webhook " + match[1] + " does not answer"
		return &Refusal{Code: http.StatusServiceUnavailable, Reason: metav1.StatusReasonServiceUnavailable, Why: why}
	}
	switch code := status.Code; {
	case Classify(err) == Forbidden:
		return lacksRight()
	case code == http.StatusForbidden:
		refusal := denied("admission denies it")
		for _, known := range builtInDenials {
			if strings.Contains(status.Message, known.says) {
				refusal.Why, refusal.Passing = known.why, known.passing
			}
		}
		return refusal
	case code == http.StatusNotFound:
		return &Refusal{Code: code, Reason: metav1.StatusReasonNotFound, Why: "something that it needs does not exist", Passing: true}
	// The second is all that the server says of a patch's failed test.
	case code == http.StatusConflict, strings.HasPrefix(status.Message, "the server rejected our request") && code == http.StatusUnprocessableEntity:
		return &Refusal{Code: http.StatusConflict, Reason: metav1.StatusReasonConflict, Why: "it is being changed by someone else", Passing: true}
	case code >= http.StatusBadRequest && code < http.StatusInternalServerError && code != http.StatusTooManyRequests && code != http.StatusUnauthorized:
		return invalid(status)
	}
	return &Refusal{
		Code: http.StatusServiceUnavailable, Reason: metav1.StatusReasonServiceUnavailable, Why: "the API server failed or did not answer", Passing: true,
	}
}

func invalid(status metav1.Status) *Refusal {
	const maxFields = 10
	refusal := &Refusal{Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid, Why: "it is not valid"}
	if status.Details == nil {
		return refusal
	}
	for _, cause := range status.Details.Causes {
		if field := fieldPath.FindString(cause.Field); field != "" && len(refusal.Fields) < maxFields && !slices.Contains(refusal.Fields, field) {
			refusal.Fields = append(refusal.Fields, field)
		}
	}
	if len(refusal.Fields) > 0 {
		refusal.Why += " at " + strings.Join(refusal.Fields, ", ")
	}
	return refusal
}
