package plan_test

import "testing"

const (
	widgetCRD = `crd/widgets.example.com +customresourcecleanup.apiextensions.k8s.io {spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}}
		api/v1.example.com {metadata: {labels: {kube-aggregator.kubernetes.io/automanaged: "true"}}}
	`
	gadgetCRD = `crd/gadgets.example.com {spec: {group: example.com, names: {kind: Gadget}, versions: [{name: v1, served: true}]}}
	`
	claim = "pvc/data +kubernetes.io/pvc-protection {spec: {volumeName: disk}}\n"
)

// volume is bound to pvc/data.
func volume(policy, source string) string {
	return "pv/disk +kubernetes.io/pv-protection {spec: {persistentVolumeReclaimPolicy: " + policy + ", " + source +
		", claimRef: {namespace: shop, name: data, uid: pvc/data}}}\n"
}

func TestDeletionsThatNoOwnerReferenceShows(t *testing.T) {
	run(t, []example{{
		name: "a namespace takes its content under any policy, whoever owns it", targets: "ns/shop", policy: "Orphan",
		cluster: "ns/shop \n cr/owner \n cm/a <-cr/owner +orphan \n cm/b <=cm/a \n cm/elsewhere@other \n cr/dependent <-ns/shop",
		items: `ns/shop Delete/Target
			cm/a Delete/InNamespace <ns/shop
			cm/b Delete/InNamespace <ns/shop
			cr/dependent Orphan/OwnerOrphans <ns/shop`,
	}, {
		name: "a CRD takes its instances, their dependents and its APIService", targets: "crd/widgets.example.com", policy: "Orphan",
		cluster: widgetCRD + "widget/a \n secret/s <=widget/a \n widget/b@other +orphan \n cm/spared@other <=widget/b@other \n cr/own <-crd/widgets.example.com",
		items: `crd/widgets.example.com Delete/Target
			api/v1.example.com Delete/InstanceOfCRD <crd/widgets.example.com
			widget/a Delete/InstanceOfCRD <crd/widgets.example.com
			widget/b@other Delete/InstanceOfCRD <crd/widgets.example.com
			secret/s Delete/OwnerDeleted <widget/a
			cm/spared@other Orphan/OwnerOrphans <widget/b@other
			cr/own Orphan/OwnerOrphans <crd/widgets.example.com releaseFirst`,
		warnings: "DataLoss! crd/widgets.example.com widget/b@other widget/a", says: "deletes 2 instances that the request does not name",
	}, {
		name: "the APIService stays while its group has another CRD", targets: "crd/widgets.example.com",
		cluster: widgetCRD + gadgetCRD, items: "crd/widgets.example.com Delete/Target",
	}, {
		name: "and goes after the last", targets: "crd/widgets.example.com crd/gadgets.example.com widget/a",
		cluster: widgetCRD + gadgetCRD + "widget/a +hold",
		items: `crd/gadgets.example.com Delete/Target
			crd/widgets.example.com Delete/Target Dependent(widget/a) wave=1
			widget/a Delete/Target Finalizer(hold)
			api/v1.example.com Delete/InstanceOfCRD <crd/gadgets.example.com Owner(crd/widgets.example.com)`,
	}, {
		name: "a Service takes its Endpoints, their mirror and its address, even under Orphan", targets: "svc/web", policy: "Orphan",
		cluster: `svc/web {spec: {clusterIPs: [10.0.0.7]}}
			ip/10.0.0.7
			ep/web
			ep/web-api
			slice/mirror <=ep/web
			slice/generated <=svc/web
			slice/by-hand {metadata: {labels: {kubernetes.io/service-name: web}}}`,
		items: `svc/web Delete/Target
			ep/web Delete/ServiceEndpoints <svc/web
			ip/10.0.0.7 Delete/ServiceEndpoints <svc/web
			slice/mirror Delete/OwnerDeleted <ep/web
			slice/generated Orphan/OwnerOrphans <svc/web`,
	}, {
		name: "a ServiceAccount takes only its token Secrets", targets: "sa/bot", policy: "Orphan",
		cluster: `sa/bot {secrets: [{name: opaque}]}
			secret/token {type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: bot}}}
			secret/bot-token {type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: bot2}}}
			secret/opaque {metadata: {annotations: {kubernetes.io/service-account.name: bot}}}`,
		items: "sa/bot Delete/Target \n secret/token Delete/ServiceAccountToken <sa/bot",
	}, {
		name: "a Node takes its pods, which then need no kubelet", targets: "node/n1", policy: "Orphan",
		cluster: `node/n1
			ds/agent
			pod/agent-x <=ds/agent {spec: {nodeName: n1}}
			pod/held@other +hold {spec: {nodeName: n1}}
			pod/elsewhere {spec: {nodeName: n2}}`,
		items: "node/n1 Delete/Target \n pod/agent-x Delete/OnNode <node/n1 \n pod/held@other Delete/OnNode <node/n1 Finalizer(hold)",
	}, {
		name: "a namespace takes a claim, which takes a volume, which takes its dependent", targets: "ns/shop",
		cluster: "ns/shop \n" + claim + volume("Delete", "hostPath: {path: /tmp/disk}") + "cm/note@other <-pv/disk",
		items: `ns/shop Delete/Target
			pvc/data Delete/InNamespace <ns/shop
			pv/disk Delete/VolumeReclaim <pvc/data
			cm/note@other Delete/OwnerDeleted <pv/disk`,
		warnings: "DataLoss! pv/disk pvc/data",
	}, {
		name: "a CRD takes an instance, its Service, and that one's Endpoints", targets: "crd/widgets.example.com",
		cluster: widgetCRD + gadgetCRD + "widget/a \n svc/web <=widget/a \n ep/web",
		items: `crd/widgets.example.com Delete/Target
			widget/a Delete/InstanceOfCRD <crd/widgets.example.com
			svc/web Delete/OwnerDeleted <widget/a
			ep/web Delete/ServiceEndpoints <svc/web`,
		warnings: "DataLoss! crd/widgets.example.com widget/a",
	}, {
		name: "what stays has no effects", targets: "cm/a",
		cluster: "cm/a \n cm/other \n svc/web <=cm/a <-cm/other \n ep/web",
		items:   "cm/a Delete/Target \n svc/web Keep/OtherOwner <cm/a",
	}, {
		name: "a CSI volume waits for its driver", targets: "pvc/data",
		cluster:  claim + volume("Delete", "csi: {driver: disks.example.com, volumeHandle: vol-1}"),
		items:    "pvc/data Delete/Target \n pv/disk Delete/VolumeReclaim <pvc/data Finalizer(disks.example.com)",
		warnings: "DataLoss! pv/disk pvc/data",
	}, {
		name: "the volume of an earlier claim of that name is untouched", targets: "pvc/data",
		cluster: claim + "pv/old {spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: data, uid: earlier}}}",
		items:   "pvc/data Delete/Target",
	}})
}

func TestAVolumesItemNamesItsStorage(t *testing.T) {
	made := example{targets: "pvc/data", cluster: claim + volume("Retain", "csi: {driver: d, volumeHandle: vol-1}")}.plan(t)
	if got := made.Items[1].Volume; got == nil || got.Handle != "vol-1" || got.ReclaimPolicy != "Retain" {
		t.Errorf("got %+v", got)
	}
}
