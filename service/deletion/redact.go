package deletion

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// withheld replaces a whole message about a hidden object, since evidence can give a name away without stating it.
const withheld = "Details are withheld, because you may not list this kind here."

// Deletion returns the record as the reader may see it.
func (l *Redactor) Deletion(d Deletion) Deletion {
	if l.all {
		return d
	}
	d.Plan.Items = Each(Only(l.share, d.Plan.Items, Item.Ref), l.Item)
	d.Plan.Warnings = l.Warnings(d.Plan.Warnings)
	d.Results.Items = Each(Only(l.share, d.Results.Items, Result.Ref), l.Result)
	d.Blockers = Each(Only(l.share, d.Blockers, Blocker.Ref), l.Blocker)
	d.Error = l.Failure(d.Error)
	if l.share.Partial() {
		l.cutHeader(&d)
	}
	d.Restores = slices.Clone(d.Restores)
	for i, restore := range d.Restores {
		// These are UIDs, so whose they are is known only where none can be hidden.
		if !l.everyName && d.Visibility.Hides || l.share.Partial() || restore.Request.Batch {
			d.Restores[i].Request.Objects = nil
		}
	}
	return d
}

// Item redacts a plan item.
func (l *Redactor) Item(item Item) Item {
	if l.all {
		return item
	}
	item.Via = l.via(item.Via)
	item.WaitsOn = Each(item.WaitsOn, func(wait Wait) Wait {
		wait.Name, wait.Object = l.cause(wait.Name, wait.Object)
		return wait
	})
	if l.Shows(item.Object) {
		item.Message = l.Text(item.Message)
		return item
	}
	item.Object, item.Message, item.Volume, item.Redacted = l.Object(item.Object), withheld, nil, true
	item.Labels, item.CreatedAt = nil, time.Time{}
	return item
}

// Result redacts a result.
func (l *Redactor) Result(result Result) Result {
	result.Status = l.status(result.Object, result.Status)
	if !l.Shows(result.Object) {
		result.Object, result.ReplacedBy, result.Volume, result.Redacted = l.Object(result.Object), "", nil, true
	}
	return result
}

// RestoreResult redacts a result of a restore.
func (l *Redactor) RestoreResult(result RestoreResult) RestoreResult {
	result.Status = l.status(result.Object, result.Status)
	if !l.Shows(result.Object) {
		result.Object, result.NewUID, result.Redacted = l.Object(result.Object), "", true
	}
	return result
}

// Blocker redacts a blocker.
func (l *Redactor) Blocker(blocker Blocker) Blocker {
	blocker.Name, blocker.Cause = l.cause(blocker.Name, blocker.Cause)
	if l.Shows(blocker.Object) {
		blocker.Message = l.Text(blocker.Message)
		return blocker
	}
	blocker.Object, blocker.Message, blocker.Redacted = l.Object(blocker.Object), withheld, true
	return blocker
}

// Warning redacts a warning.
func (l *Redactor) Warning(warning Warning) Warning {
	warning.Message = l.textAbout(warning.Message, warning.Objects)
	warning.Objects, warning.Folded = Each(warning.Objects, l.Object), nil
	return warning
}

// Failure redacts a record's error, which may be nil.
func (l *Redactor) Failure(failure *Failure) *Failure {
	if failure == nil {
		return nil
	}
	shown := &Failure{Code: failure.Code, Message: l.overall(failure.Message, nil)}
	if failure.Diff != nil {
		shown.Diff = l.differences(failure.Diff)
	}
	return shown
}

// Error redacts an error and its evidence.
func (l *Redactor) Error(err Error) *Error {
	err.Message = l.overall(err.Message, err.Objects)
	err.Objects = Each(Only(l.share, err.Objects, func(o ObjectRef) ObjectRef { return o }), l.Object)
	err.Warnings, err.Diff = l.Warnings(err.Warnings), l.differences(err.Diff)
	return &err
}

func (l *Redactor) difference(diff Difference) Difference {
	diff.Message = l.Text(diff.Message)
	_, diff.Object = l.cause("", diff.Object)
	return diff
}

// Change redacts the content of a log entry.
func (l *Redactor) Change(c Change) Change {
	c.Items, c.Results, c.Blockers, c.Error = Each(c.Items, l.Item), Each(c.Results, l.Result), Each(c.Blockers, l.Blocker), l.Failure(c.Error)
	if c.Plan != nil {
		c.Plan = new(*c.Plan)
		c.Plan.Warnings = Each(c.Plan.Warnings, l.Warning)
	}
	if c.Denial != nil {
		c.Denial = &Denial{Action: c.Denial.Action, Error: *l.Failure(&c.Denial.Error)}
	}
	if c.Restoration != nil {
		c.Restoration = new(l.Restoration(*c.Restoration))
	}
	return c
}

// Restoration redacts the report of a restore.
func (l *Redactor) Restoration(r Restoration) Restoration {
	r.Items, r.Warnings = Each(Only(l.share, r.Items, RestoreResult.Ref), l.RestoreResult), l.Warnings(r.Warnings)
	if l.share.Partial() {
		r.Summary = RestoreSummary{}
		for _, item := range r.Items {
			r.Summary.Add(item.Outcome)
		}
	}
	return r
}

// Event redacts an event, but for its summary.
func (l *Redactor) Event(event Event) Event {
	event.Blockers = Each(Only(l.share, event.Blockers, Blocker.Ref), l.Blocker)
	event.Results = Each(Only(l.share, event.Results, Result.Ref), l.Result)
	event.Error = l.Failure(event.Error)
	if event.Action != nil {
		event.Action = new(l.action(*event.Action))
	}
	return event
}

func (l *Redactor) cause(name string, object *ObjectRef) (string, *ObjectRef) {
	if object == nil || l.Shows(*object) {
		return name, object
	}
	return "", new(l.Object(*object))
}

func (l *Redactor) status(object ObjectRef, status metav1.Status) metav1.Status {
	if !l.Shows(object) {
		return NewStatus(l.Object(object), status.Code, status.Reason, withheld)
	}
	status.Message = l.Text(status.Message)
	return status
}

// textAbout is Text for a message that may quote the cluster, which names objects in forms of its own.
func (l *Redactor) textAbout(message string, objects []ObjectRef) string {
	message = l.Text(message)
	for _, object := range objects {
		if object.Name == "" || l.Shows(object) {
			continue
		}
		if strings.Contains(message, object.Name) || object.UID != "" && strings.Contains(message, string(object.UID)) {
			return withheld
		}
	}
	return message
}
