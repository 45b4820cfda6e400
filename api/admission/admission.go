// Package admission serves the API servers' AdmissionReviews, on a listener of its own.
package admission

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/external"
	"github.com/cascade/cascade/service/external/webhook"
)

const (
	// maxBody holds an UPDATE's two objects, each of the 3 MiB that the API server takes.
	maxBody = 8 << 20
	// longestTimeout is the most that a webhook's configuration can say.
	longestTimeout = 30 * time.Second
)

// Handler answers reviews for several clusters, each under its secret path.
type Handler struct {
	// byPath is keyed by a hash, so that the time of a lookup says nothing of the secret.
	byPath map[[sha256.Size]byte]route
}

type route struct {
	reviewer    *external.Reviewer
	failsClosed bool
}

// New makes a Handler.
func New(reviewers []*external.Reviewer) *Handler {
	h := &Handler{byPath: map[[sha256.Size]byte]route{}}
	for _, r := range reviewers {
		h.byPath[sha256.Sum256([]byte(r.Identity.Path(r.Cluster.Name())))] = route{r, false}
		h.byPath[sha256.Sum256([]byte(r.Identity.EnforcedPath(r.Cluster.Name())))] = route{r, true}
	}
	return h
}

// ServeHTTP logs nothing and quotes nothing: the path is a secret, and the body may hold a Secret's values.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	to, known := h.byPath[sha256.Sum256([]byte(r.URL.Path))]
	switch {
	case !known:
		http.Error(w, "This is not the path of any cluster's reviews. See cascade admission manifest.", http.StatusForbidden)
		return
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "A review is sent with POST.", http.StatusMethodNotAllowed)
		return
	}
	var review admissionv1.AdmissionReview
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "The review is larger than 8 MiB.", http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil || json.Unmarshal(body, &review) != nil || review.GroupVersionKind() != admissionv1.SchemeGroupVersion.WithKind("AdmissionReview") {
		http.Error(w, "The body is not an AdmissionReview of admission.k8s.io/v1 in JSON.", http.StatusBadRequest)
		return
	}
	answer, err := to.reviewer.Answer(r.Context(), external.Review{Request: review.Request, FailsClosed: to.failsClosed, Timeout: timeoutOf(r)})
	if err != nil {
		status := http.StatusBadRequest
		if deletion.CodeOf(err) == deletion.CodeForbidden {
			status = http.StatusForbidden
		}
		http.Error(w, err.Error(), status)
		return
	}
	response := responseTo(answer)
	response.UID = review.Request.UID
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // The API server has left.
}

// timeoutOf reads how long the API server says that it will wait.
func timeoutOf(r *http.Request) time.Duration {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		return webhook.TimeoutSeconds * time.Second
	}
	return min(timeout, longestTimeout)
}

func responseTo(answer external.Answer) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{Allowed: answer.Refusal == nil, Warnings: answer.Warnings}
	if answer.DeletionID != "" {
		response.AuditAnnotations = map[string]string{"deletion": answer.DeletionID}
	}
	if refusal := answer.Refusal; refusal != nil {
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: refusal.Message}
		if refusal.Code == deletion.CodeStoreUnavailable {
			response.Result.Code, response.Result.Reason = http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable
		}
	}
	return response
}
