package plantest

import (
	"slices"

	"github.com/cascade/cascade/service/plan"
)

// View is a plan.View of a cluster that exists only in memory.
type View struct {
	*plan.Graph
	// Served are its kinds.
	Served     []*plan.Resource
	Unreadable []plan.Unread
}

// Resource implements plan.View.
func (v *View) Resource(apiVersion, kind string) (*plan.Resource, bool) {
	at := slices.IndexFunc(v.Served, func(r *plan.Resource) bool {
		return r.Kind == kind && r.GroupVersion().String() == apiVersion
	})
	if at < 0 {
		return nil, false
	}
	return v.Served[at], true
}

// Unread implements plan.View.
func (v *View) Unread() []plan.Unread { return v.Unreadable }

// Rules implements plan.View.
func (v *View) Rules() *plan.RuleSet { return plan.Kubernetes }
