package disruptive

import (
	"net/http"
	"path"
	"sync/atomic"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestAPreviewSeesItsTargetAsItIsThoughTheIndexIsBehind(t *testing.T) {
	w := newWorld(t)
	replaced, deleted := w.ConfigMap(t, w.ns, "replaced"), w.ConfigMap(t, w.ns, "deleted")
	freed := w.ConfigMap(t, w.ns, "freed", sandboxtest.Labels(deletion.ProtectLabel, "true"))
	protected := w.ConfigMap(t, w.ns, "protected")
	preview := func(o object) cascadetest.Response {
		request := targets(o)
		request.DryRun = true
		return w.admin.Submit(t, request)
	}

	// One watch brings all four in order. Once it has, a preview needs no GET.
	var gets atomic.Int64
	w.proxy.apply(t, func(c call) treatment {
		if c.method == http.MethodGet && c.path == path.Join("/api/v1/namespaces", w.ns, "configmaps/protected") {
			gets.Add(1)
		}
		return forward
	})
	eventually(t, "a preview from the index", func() bool {
		gets.Store(0)
		preview(protected).Deletion(t, http.StatusOK)
		return gets.Load() == 0
	})
	stalled := w.proxy.gate(t, func(c call) bool { return c.watch && c.name() == "configmaps" })
	w.proxy.cutWatches()
	eventually(t, "the watch to stall", stalled.reached)

	w.Delete(t, deleted, background)
	w.Delete(t, replaced, background)
	successor := w.ConfigMap(t, w.ns, "replaced")
	w.Patch(t, freed, `{"metadata":{"labels":null}}`)
	w.Patch(t, protected, `{"metadata":{"labels":{"`+deletion.ProtectLabel+`":"true"}}}`)

	preview(deleted).Problem(t, http.StatusNotFound, deletion.CodeNotFound)
	preview(protected).Problem(t, http.StatusForbidden, deletion.CodeProtected)
	equal(t, "the freed target's fate", cascadetest.ItemOf(t, preview(freed).Deletion(t, http.StatusOK), freed).Fate, deletion.FateDelete)
	items := preview(replaced).Deletion(t, http.StatusOK).Plan.Items
	equal(t, "the planned UIDs", deletion.Each(items, func(item deletion.Item) string { return string(item.Object.UID) }),
		[]string{string(successor.GetUID())})
}
