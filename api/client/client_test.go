package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/keys"
	"github.com/cascade/cascade/service/ledger"
)

func planToRestore(t *testing.T, w world) {
	ctx, c := t.Context(), w.client
	settings := w.ConfigMap(t, w.ns, "settings")
	id := must(c.Plan(ctx, cascadetest.Targets(settings)))(t).ID
	equal(t, "a plan's state after a wait", must(c.Wait(ctx, id))(t).State, deletion.StatePlanned)
	equal(t, "the object outlives its plan", w.Get(t, settings) != nil, true)
	must(c.Execute(ctx, id, deletion.ExecuteRequest{Reason: "unused"}))(t)
	done := must(c.Wait(ctx, id))(t)
	equal(t, "state and reason", string(done.State)+" "+done.Request.Reason, "Succeeded unused")
	equal(t, "the object is gone", w.Get(t, settings) == nil, true)
	equal(t, "the receipt's deletion", must(c.Receipt(ctx, id))(t).DeletionID, id)

	auditor := connect(t, w.server.URL, w.server.User(t, deletion.GroupAuditors).Token)
	filter := deletion.Filter{UID: string(settings.GetUID()), Outcome: deletion.OutcomeDeleted}
	rows := must(client.Collect(auditor.AuditObjects(ctx, filter)))(t)
	if len(rows) != 1 || rows[0].DeletionID != id {
		t.Fatalf("audit rows: %+v", rows)
	}
	export := must(auditor.AuditExport(ctx, filter, "ndjson"))(t)
	defer export.Close()
	equal(t, "rows in the export", strings.Count(string(must(io.ReadAll(export))(t)), `"deletionId":"`+id), 1)
	recorded := must(client.Collect(auditor.AuditEntries(ctx, export.Index)))(t)[0]
	equal(t, "the entry at the export's index", must(ledger.Decode(recorded.Data))(t).Type, deletion.ChangeExported)
	head := must(ledger.OpenCheckpoint(must(auditor.AuditCheckpoint(ctx))(t), must(auditor.AuditKeys(ctx))(t)[0].Key))(t)
	proof := must(auditor.AuditConsistency(ctx, 1, head.Size))(t)
	equal(t, "the proof's sizes", [2]int64{proof.From, proof.To}, [2]int64{1, head.Size})

	equal(t, "restored", must(c.Restore(ctx, id, deletion.RestoreRequest{}))(t).Summary.Restored, 1)
	equal(t, "replayOf", must(c.Replay(ctx, id, deletion.ReplayRequest{}))(t).ReplayOf, id)
	equal(t, "snapshots", must(auditor.EraseSnapshots(ctx, id))(t).Snapshots.State, deletion.SnapshotsErased)
	equal(t, "the cluster", must(c.Clusters(ctx))(t)[0].Name, "default")
	equal(t, "leftovers", len(must(client.Collect(c.Leftovers(ctx, "default", w.ns)))(t)), 0)
}

func waiting(t *testing.T, w world) {
	held := w.ConfigMap(t, w.ns, "held", sandboxtest.Finalizers(hold))
	request := cascadetest.Targets(held)
	request.TimeoutSeconds = new(int64(1))
	id := must(w.client.Delete(t.Context(), request))(t).ID
	equal(t, "after Wait", must(w.client.Wait(t.Context(), id))(t).State, deletion.StateBlocked)

	short, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := w.client.WaitDone(short, id); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("WaitDone on a blocked deletion: %v", err)
	}
	must(w.client.Unblock(t.Context(), id, deletion.UnblockRequest{UID: held.GetUID(), Finalizer: hold, Reason: "its controller is gone"}))(t)
	equal(t, "after WaitDone", must(w.client.WaitDone(t.Context(), id))(t).State, deletion.StateSucceeded)
}

func decisions(t *testing.T, w world) {
	approver := connect(t, w.server.URL, w.server.User(t, deletion.GroupApprovers).Token)
	for end, decide := range map[deletion.State]func(context.Context, string, deletion.DecisionRequest, ...client.Option) (*deletion.Deletion, error){
		deletion.StateSucceeded: approver.Approve, deletion.StateRefused: approver.Reject, deletion.StateCancelled: w.client.Cancel,
	} {
		request := cascadetest.Targets(w.ConfigMap(t, w.ns, strings.ToLower(string(end))))
		request.Labels = map[string]string{"review": "yes"}
		id := must(w.client.Delete(t.Context(), request))(t).ID
		equal(t, "before the decision", must(w.client.Wait(t.Context(), id))(t).State, deletion.StateAwaitingApproval)
		must(decide(t.Context(), id, deletion.DecisionRequest{Reason: "decided"}))(t)
		done := must(w.client.WaitDone(t.Context(), id))(t)
		equal(t, "after the decision", done.State, end)
		equal(t, "its reason", done.Actions[0].Reason, "decided")
	}
}

func paging(t *testing.T, w world) {
	const objects = deletion.DefaultPageSize + 5
	ctx := t.Context()
	for i := range objects {
		w.ConfigMap(t, w.ns, fmt.Sprint("c", i), sandboxtest.Labels("app", "many"))
	}
	labels := map[string]string{"ticket": "a=b &c"}
	d := must(w.client.Delete(ctx, deletion.Request{Labels: labels, Targets: []deletion.Target{{Kind: "cm", Namespace: w.ns, LabelSelector: "app=many"}}}))(t)
	must(w.client.Wait(ctx, d.ID))(t)

	names := map[string]int{}
	for _, item := range must(client.Collect(w.client.Items(ctx, d.ID, deletion.FateDelete)))(t) {
		names[item.Object.Name]++
	}
	equal(t, "distinct items", len(names), objects)
	equal(t, "results", len(must(client.Collect(w.client.Results(ctx, d.ID, "")))(t)), objects)
	equal(t, "items of another fate", len(must(client.Collect(w.client.Items(ctx, d.ID, deletion.FateKeep)))(t)), 0)
	equal(t, "results of another outcome", len(must(client.Collect(w.client.Results(ctx, d.ID, deletion.OutcomeFailed)))(t)), 0)

	all := deletion.Filter{
		State: deletion.StateSucceeded, User: w.caller.User, Cluster: "default", Namespace: w.ns, Kind: "ConfigMap", Name: "c7", Labels: labels,
		Since: d.CreatedAt.In(time.FixedZone("", 3600)), Until: d.CreatedAt.Add(time.Microsecond),
	}
	equal(t, "deletions that match every filter", len(must(client.Collect(w.client.List(ctx, all)))(t)), 1)
	for _, miss := range []deletion.Filter{
		{State: deletion.StateFailed}, {User: "other"}, {Approver: "other"}, {Namespace: "other"}, {Kind: "Pod"}, {Name: "other"},
		{Labels: map[string]string{"ticket": "a"}}, {Since: all.Until}, {Until: all.Since},
	} {
		equal(t, fmt.Sprintf("deletions that match %+v", miss), len(must(client.Collect(w.client.List(ctx, miss)))(t)), 0)
	}
	_, err := client.Collect(w.client.List(ctx, deletion.Filter{Cluster: "other"}))
	equal(t, "an unknown cluster", deletion.CodeOf(err), deletion.CodeInvalidRequest)
}

func typedErrors(t *testing.T, w world) {
	protected := w.ConfigMap(t, w.ns, "protected", sandboxtest.Labels(deletion.ProtectLabel, "true"))
	_, err := w.client.Delete(t.Context(), cascadetest.Targets(protected))
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || refusal.Status != http.StatusForbidden || refusal.RequestID == "" || len(refusal.Objects) != 1 {
		t.Fatalf("got %#v", err)
	}
	equal(t, "CodeOf", deletion.CodeOf(err), deletion.CodeProtected)
	equal(t, "its record", must(w.client.Get(t.Context(), refusal.DeletionID))(t).State, deletion.StateRefused)

	for _, id := range []string{"", "..", "../whoami", "x?wait=1s"} {
		_, err = w.client.Get(t.Context(), id)
		equal(t, "the id "+id, deletion.CodeOf(err), deletion.CodeNotFound)
	}
	_, err = client.Collect(w.client.Events(t.Context(), "unknown", ""))
	equal(t, "events of an unknown deletion", deletion.CodeOf(err), deletion.CodeNotFound)
	_, err = client.Collect(connect(t, w.server.URL, "").List(t.Context(), deletion.Filter{}))
	equal(t, "no token", deletion.CodeOf(err), deletion.CodeUnauthenticated)

	for _, config := range []client.Config{
		{}, {Server: strings.TrimPrefix(w.server.URL, "http://")}, {Server: w.server.URL + "/#token=x"}, {Server: w.server.URL, Token: "Bearer x"},
	} {
		if _, err := client.New(config); err == nil {
			t.Errorf("New accepts %+v", config)
		}
	}
}

func delegation(t *testing.T, w world) {
	token := must(auth.Issue(must(keys.Load(w.server.DataDir))(t).Token, "portal", nil, time.Hour))(t)
	portal := must(client.New(client.Config{Server: w.server.URL + "/", HTTPClient: &http.Client{Transport: bearer(token)}}))(t)
	d := must(portal.As("user-other", "team-c").As(w.caller.User, "team-a", "team-b").Plan(t.Context(), cascadetest.Targets(w.ConfigMap(t, w.ns, "x"))))(t)
	equal(t, "the requester", fmt.Sprint(d.Requester.User, d.Requester.Groups, d.Requester.Client), w.caller.User+"[team-a team-b]portal")
	equal(t, "the portal is still itself", must(portal.WhoAmI(t.Context()))(t).User, "portal")
	_, err := portal.As("").WhoAmI(t.Context())
	equal(t, "an empty user", deletion.CodeOf(err), deletion.CodeForbidden)
}

// bearer adds a token as an oauth2 transport does.
type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(request)
}
