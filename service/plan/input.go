package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
)

// Input is a request with its targets resolved.
type Input struct {
	// Request gives the policy, the grace period and what to sweep.
	Request deletion.Request
	// Targets are the objects that names and selectors matched, read live. They may repeat.
	Targets []*Object
	// Releases are the Helm releases among the targets.
	Releases []*Release
	// Unmatched are the selectors that matched nothing.
	Unmatched []deletion.Target
	// Denied holds admission's answer for each dependent that it refuses to let go, or to release.
	Denied map[types.UID]string
	// MaxItems is the size past which the answer is PlanTooLarge. Zero means no limit.
	MaxItems int
	Now      time.Time
}

// Release is a Helm release, by the objects that its latest revision names.
type Release struct {
	Namespace, Name string
	// Records are the Secrets in which Helm keeps its revisions.
	Records []*Object
	// Members are the objects of its manifest, Hooks those of its hooks, and CRDs those of its crds folders.
	// Only objects that exist are here, read live.
	Members, Hooks, CRDs []*Object
	// DeleteHooks is set when it has pre-delete or post-delete hooks.
	DeleteHooks bool
}
