package deletion

import "slices"

// The groups that Cascade itself gives a meaning to.
const (
	GroupApprovers = "cascade:approvers"
	GroupAuditors  = "cascade:auditors"
)

// Caller is the Kubernetes identity that a bearer token maps to.
type Caller struct {
	User   string   `json:"user" example:"alice"`
	Groups []string `json:"groups"`
	// The delegate, such as a portal, that called on the user's behalf.
	Client   string `json:"client,omitempty"`
	SourceIP string `json:"sourceIP,omitempty"`
} //	@name	Caller

// IsApprover reports whether the caller may decide on other people's deletions.
func (c Caller) IsApprover() bool { return slices.Contains(c.Groups, GroupApprovers) }

// IsAuditor reports whether the caller may read every record.
func (c Caller) IsAuditor() bool { return slices.Contains(c.Groups, GroupAuditors) }
