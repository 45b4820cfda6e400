package deletion

// Permission names something that a caller can do to a deletion.
type Permission string

// The permissions.
const (
	MayExecute        Permission = "execute"
	MayApprove        Permission = "approve"
	MayReject         Permission = "reject"
	MayCancel         Permission = "cancel"
	MayUnblock        Permission = "unblock"
	MayReplay         Permission = "replay"
	MayRestore        Permission = "restore"
	MayEraseSnapshots Permission = "eraseSnapshots"
	MayGetReceipt     Permission = "receipt"
)

// Readable says which deletions a list may show.
type Readable struct {
	All bool
	// User's own are shown, without the names that they hide from their requester. Cluster, if set, confines those.
	User, Cluster string
	// Approvals adds those that others put up for approval.
	Approvals bool
}

// Owns reports whether a record is among the reader's own.
func (r Readable) Owns(d *Deletion) bool {
	return !r.All && d.Requester.User == r.User && Caller{Cluster: r.Cluster}.Reaches(d.Cluster)
}
