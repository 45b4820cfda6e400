package deletion

import (
	"cmp"
	"slices"
	"time"
)

// Source says which way a deletion came.
type Source string

// The sources.
const (
	// SourceAPI is a deletion that Cascade was asked for, and carried out.
	SourceAPI Source = "API"
	// SourceCluster is one that another tool sent to the cluster, and that Cascade saw as an admission webhook.
	SourceCluster Source = "Cluster"
)

// Sources lists every source.
var Sources = []Source{SourceAPI, SourceCluster}

// External reports whether another tool made the deletion.
func (o Origin) External() bool { return o.Source == SourceCluster }

// Stated returns the origin as readers get it. The log names a source only where that is the cluster.
func (o Origin) Stated() Origin {
	o.Source = cmp.Or(o.Source, SourceAPI)
	return o
}

// EnforceLabel on a namespace makes rules and dangers refuse other tools' deletions there.
const EnforceLabel = "cascade/enforce"

// EnforceValues turn it on. They are spelt out because a webhook's selector cannot ignore letter case.
var EnforceValues = []string{"true", "True", "TRUE"}

// Enforced reports whether a namespace's labels ask for enforcement.
func Enforced(labels map[string]string) bool {
	return slices.Contains(EnforceValues, labels[EnforceLabel])
}

// Gap is a time in which other tools' deletions could have gone unseen.
type Gap struct {
	Cluster string    `json:"cluster"`
	From    time.Time `json:"from" format:"date-time"`
	// Absent while it lasts.
	Until *time.Time `json:"until,omitempty" format:"date-time"`
	// What began it: WebhookMissing, WebhookChanged, WebhookUnreachable, CascadeDown, DatabaseDown, ReviewFailed or NotChecked.
	Reason GapReason `json:"reason" swaggertype:"string"`
} //	@name	Gap

// GapReason says what began a gap.
type GapReason string

// The reasons for a gap.
const (
	GapWebhookMissing     GapReason = "WebhookMissing"
	GapWebhookChanged     GapReason = "WebhookChanged"
	GapWebhookUnreachable GapReason = "WebhookUnreachable"
	GapCascadeDown        GapReason = "CascadeDown"
	GapDatabaseDown       GapReason = "DatabaseDown"
	GapReviewFailed       GapReason = "ReviewFailed"
	GapNotChecked         GapReason = "NotChecked"
)

// Within reports whether the gap is in a filter's cluster, and overlaps its period.
func (g Gap) Within(f Filter) bool {
	return (f.Cluster == "" || f.Cluster == g.Cluster) &&
		(f.Until.IsZero() || g.From.Before(f.Until)) && (g.Until == nil || !g.Until.Before(f.Since))
}

// Override is a request, admitted by Cascade, to take away what holds an object back from deletion.
type Override struct {
	// RemoveProtect, RemoveEnforce, RemoveFinalizer or Force.
	Type    OverrideType `json:"type" swaggertype:"string"`
	At      time.Time    `json:"at" format:"date-time"`
	Cluster string       `json:"cluster"`
	Actor   Caller       `json:"actor"`
	Object  ObjectRef    `json:"object"`
	// For RemoveFinalizer.
	Finalizer string `json:"finalizer,omitempty"`
} //	@name	Override

// OverrideType says what an override takes away.
type OverrideType string

// The overrides.
const (
	RemoveProtect   OverrideType = "RemoveProtect"
	RemoveEnforce   OverrideType = "RemoveEnforce"
	RemoveFinalizer OverrideType = "RemoveFinalizer"
	// Force ends a terminating pod without waiting for its kubelet.
	Force OverrideType = "Force"
)
