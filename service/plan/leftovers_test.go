package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const (
	web = "deploy/web {spec: {selector: {matchLabels: {app: web}}}}\n"
	db  = "sts/db {spec: {selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{metadata: {name: data}}]}}\n"
	// gate and its Service; it fails closed.
	gate = "svc/gate \n hook/gate {webhooks: [{clientConfig: {service: {namespace: shop, name: gate}}}]}\n"
)

// adrift is a ReplicaSet with a Deployment's marks and no owner.
func adrift(name, hash, app string) string {
	return fmt.Sprintf(`rs/%s {metadata: {labels: {app: %s}, annotations: {deployment.kubernetes.io/revision: "1"}}, `+
		"spec: {replicas: 1, template: {metadata: {labels: {pod-template-hash: %s}}}}}\n", name, app, hash)
}

// setClaim is a claim as the StatefulSet controller makes it.
func setClaim(name, app string) string {
	return fmt.Sprintf(`pvc/%s {metadata: {labels: {app: %s}, managedFields: [{manager: kube-controller-manager, fieldsV1: {"f:spec": {"f:accessModes": {}}}}]}}`+"\n", name, app)
}

func binding(id string, subjects ...string) string {
	return id + " {subjects: [" + strings.Join(subjects, ", ") + "]}\n"
}

func account(name string) string {
	return "{kind: ServiceAccount, namespace: shop, name: " + name + "}"
}

func TestLeftoversOfAPlan(t *testing.T) {
	released := web + adrift("web-abc", "abc", "adrift") + "pod/web-abc-1 <=rs/web-abc\n"
	run(t, []example{{
		name: "a released ReplicaSet and its pods", targets: "deploy/web", cluster: released,
		items: "deploy/web Delete/Target \n rs/web-abc Leftover/Released <deploy/web \n pod/web-abc-1 Leftover/Released <rs/web-abc",
		says:  "its name is exactly that one's plus its own pod-template-hash",
	}, {
		name: "swept after their maker", targets: "deploy/web", cluster: released, adjust: sweep(deletion.ReasonReleased),
		items: "deploy/web Delete/Target \n rs/web-abc Delete/Swept <deploy/web wave=1 \n pod/web-abc-1 Delete/OwnerDeleted <rs/web-abc",
	}, {
		name: "a ReplicaSet's name is no evidence", targets: "deploy/web", adjust: sweep(deletion.ReasonReleased),
		cluster: web + adrift("web-api-abc", "abc", "adrift") + adrift("web-api", "abc", "web") + adrift("web-def@other", "def", "adrift") +
			"rs/web-fed {spec: {template: {metadata: {labels: {pod-template-hash: fed}}}}} \n cm/keeper \n" +
			strings.Replace(adrift("web-cde", "cde", "adrift"), "{", "<-cm/keeper {", 1),
		items: "deploy/web Delete/Target",
	}, {
		name: "a released pod needs its maker's label as well as its prefix", targets: "rs/web-abc job/once sts/db ds/agent",
		cluster: `rs/web-abc
			job/once
			sts/db
			ds/agent
			pod/a {metadata: {generateName: web-abc-, labels: {pod-template-hash: abc}}}
			pod/b {metadata: {generateName: once-, labels: {batch.kubernetes.io/job-name: once}}}
			pod/db-0 {metadata: {generateName: db-, labels: {statefulset.kubernetes.io/pod-name: db-0}}}
			pod/d {metadata: {generateName: agent-, labels: {pod-template-generation: "1", controller-revision-hash: h}}}
			pod/web-abc-named {metadata: {labels: {pod-template-hash: abc}}}
			pod/prefixed {metadata: {generateName: web-abc-}}
			pod/db-1`,
		items: `rs/web-abc Delete/Target
			job/once Delete/Target
			sts/db Delete/Target
			ds/agent Delete/Target
			pod/a Leftover/Released <rs/web-abc
			pod/b Leftover/Released <job/once
			pod/db-0 Leftover/Released <sts/db
			pod/d Leftover/Released <ds/agent`,
	}, {
		name: "a StatefulSet's claims, and not their look-alikes", targets: "sts/db",
		cluster: db + setClaim("data-db-0", "db") + setClaim("data-db-12", "db") + "pvc/data-db-1 \n" +
			"pod/db-1 <=sts/db {spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data-db-1}}]}}\n" +
			setClaim("data-db-2", "other") + setClaim("data-db-backup-0", "db") + setClaim("data-db-01", "db") + setClaim("data-db-3@other", "db") +
			"pvc/data-db-4 <=sts/db",
		items: `sts/db Delete/Target
			pod/db-1 Delete/OwnerDeleted <sts/db
			pvc/data-db-4 Delete/OwnerDeleted <sts/db
			pvc/data-db-0 Leftover/StatefulSetClaim <sts/db
			pvc/data-db-1 Leftover/StatefulSetClaim <sts/db
			pvc/data-db-12 Leftover/StatefulSetClaim <sts/db`,
		says: "a pod of that set mounts it",
	}, {
		name: "a swept claim takes its volume, and one in use is spared", targets: "sts/db", adjust: sweep(deletion.ReasonStatefulSetClaim),
		cluster: db + setClaim("data-db-0", "db") + setClaim("data-db-1", "db") +
			`pv/disk {spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: data-db-0, uid: pvc/data-db-0}}}
			pod/backup {spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data-db-1}}]}}`,
		items: `sts/db Delete/Target
			pvc/data-db-0 Delete/Swept <sts/db wave=1
			pv/disk Delete/VolumeReclaim <pvc/data-db-0
			pvc/data-db-1 Leftover/StatefulSetClaim <sts/db`,
		warnings: "DataLoss! pv/disk pvc/data-db-0", says: `not swept, because Pod "shop/backup" uses it as a volume`,
	}, {
		name: "a retained volume is never swept", targets: "pvc/data", adjust: sweep(deletion.ReasonRetainedVolume),
		cluster: claim + volume("Retain", "nfs: {}"),
		items:   "pvc/data Delete/Target \n pv/disk Leftover/RetainedVolume <pvc/data", says: "its reclaim policy is Retain",
	}, {
		name: "a volume that nothing can delete stays too", targets: "pvc/data", cluster: claim + volume("Delete", "nfs: {}"),
		items: "pvc/data Delete/Target \n pv/disk Leftover/RetainedVolume <pvc/data", warnings: "DataLoss! pv/disk pvc/data", says: "no plugin can delete",
	}, {
		name: "references that the collector cannot resolve", targets: "deploy/web",
		cluster: web + "rs/old <=deploy/web,extensions/v1beta1 \n pod/p <=rs/old \n cr/wide <-deploy/web \n cm/mixed <=deploy/web <-widget/w,example.com/v9",
		items: `deploy/web Delete/Target
			rs/old Leftover/UnresolvableOwner <deploy/web
			pod/p Keep/OwnerKept <rs/old
			cr/wide Leftover/UnresolvableOwner <deploy/web
			cm/mixed Leftover/UnresolvableOwner <deploy/web`,
		says: "is to extensions/v1beta1, which does not serve that kind",
	}, {
		name: "they can be swept", targets: "deploy/web", adjust: sweep(deletion.ReasonUnresolvableOwner),
		cluster: web + "rs/old <=deploy/web,extensions/v1beta1 \n pod/p <=rs/old",
		items:   "deploy/web Delete/Target \n rs/old Delete/Swept <deploy/web wave=1 \n pod/p Delete/OwnerDeleted <rs/old",
	}, {
		name: "a binding is stale only once it serves nobody", targets: "sa/bot",
		cluster: "ns/shop \n sa/bot \n sa/other \n" + binding("crb/only", account("bot")) + binding("rb/far@other", account("bot"), account("gone")) +
			binding("crb/shared", account("bot"), account("other")) + binding("crb/people", account("bot"), "{kind: Group, name: ops}") +
			binding("crb/default", account("bot"), account("default")) + binding("crb/bot", account("bot2")),
		items:    "sa/bot Delete/Target \n crb/only Leftover/StaleBinding <sa/bot \n rb/far@other Leftover/StaleBinding <sa/bot",
		warnings: "InUse sa/bot crb/default crb/people crb/shared", says: "a new account of the same name would inherit them",
	}, {
		name: "a webhook is lost only with its last backend", targets: "svc/gate",
		cluster: gate + `svc/spare
			hook/two {webhooks: [{failurePolicy: Ignore, clientConfig: {service: {namespace: shop, name: gate}}}, {clientConfig: {service: {namespace: shop, name: spare}}}]}
			hook/url {webhooks: [{failurePolicy: Ignore, clientConfig: {service: {namespace: shop, name: gate}}}, {clientConfig: {url: "https://example.com"}}]}`,
		items:    "svc/gate Delete/Target \n hook/gate Leftover/LostBackend <svc/gate",
		warnings: "BreaksCluster! hook/gate svc/gate \n InUse svc/gate hook/two hook/url",
	}, {
		name: "swept, it goes first and breaks nothing", targets: "ns/shop", adjust: sweep(deletion.ReasonLostBackend),
		cluster: gate + "ns/shop \n api/v1.example.com {spec: {service: {namespace: shop, name: gate}}}",
		items: `ns/shop Delete/Target wave=1
			svc/gate Delete/InNamespace <ns/shop
			hook/gate Delete/Swept <svc/gate
			api/v1.example.com Delete/Swept <svc/gate`,
	}})
}

func TestLeftoversOfEarlierDeletions(t *testing.T) {
	kept := func(name, release string) string {
		return "cm/" + name + " {metadata: {annotations: {helm.sh/resource-policy: keep, meta.helm.sh/release-namespace: shop, meta.helm.sh/release-name: " + release + "}}}\n"
	}
	const found = `rs/gone-abc Leftover/Released
		pod/gone-abc-1 Leftover/Released <rs/gone-abc
		pvc/data-gone-0 Leftover/StatefulSetClaim
		pv/disk Leftover/RetainedVolume
		crb/stale Leftover/StaleBinding
		hook/lost Leftover/LostBackend
		rs/ancient Leftover/UnresolvableOwner
		cm/kept Leftover/HelmKept
	`
	view := cluster(t, "ns/shop \n ns/other \n"+
		adrift("gone-abc", "abc", "gone")+"pod/gone-abc-1 <=rs/gone-abc \n"+setClaim("data-gone-0", "gone")+volume("Retain", "nfs: {}")+
		binding("crb/stale", account("gone"))+"hook/lost {webhooks: [{clientConfig: {service: {namespace: shop, name: gone}}}]} \n"+
		"rs/ancient <=deploy/gone,extensions/v1beta1 \n"+kept("kept", "gone")+adrift("far-abc@other", "abc", "far")+
		// Nothing from here on is left over.
		web+adrift("web-abc", "abc", "web")+"rs/upgraded <=deploy/web,extensions/v1beta1 \n cr/wide <-deploy/web \n"+
		db+setClaim("data-db-7", "db")+"pvc/by-hand-0 {metadata: {labels: {app: x}}} \n"+setClaim("data-used-0", "used")+
		"pod/user {spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data-used-0}}]}} \n pv/available \n"+
		gate+binding("crb/default", account("default"))+kept("installed", "app")+"secret/record {metadata: {labels: {owner: helm, name: app}}} \n"+
		"cm/dangling <=cm/gone \n cm/leaving <=deploy/gone,extensions/v1beta1 +hold terminating")

	wantLines(t, "in one namespace", itemLines(plan.Leftovers(view, "shop")), found)
	wantLines(t, "everywhere", itemLines(plan.Leftovers(view, "")), found+"rs/far-abc@other Leftover/Released")

	for _, short := range []string{"sts", "pvc", "sa", "svc", "deploy", "secret"} {
		view.Unreadable = append(view.Unreadable, plan.Unread{Resource: kinds[short]})
	}
	wantLines(t, "with what proves an absence unread", itemLines(plan.Leftovers(view, "shop")),
		"rs/gone-abc Leftover/Released \n pod/gone-abc-1 Leftover/Released <rs/gone-abc")
}

func TestASweptObjectIsJudgedAgain(t *testing.T) {
	for _, c := range []struct {
		name, cluster, id string
		reason            deletion.Reason
		whyNot            string
	}{
		{"unchanged", adrift("web-abc", "abc", "web"), "rs/web-abc", deletion.ReasonReleased, ""},
		{"adopted", web + "rs/web-abc <=deploy/web", "rs/web-abc", deletion.ReasonReleased, "owns it"},
		{"about to be adopted", web + adrift("web-abc", "abc", "web"), "rs/web-abc", deletion.ReasonReleased, "will adopt it"},
		{"its set is back", db + setClaim("data-db-0", "db"), "pvc/data-db-0", deletion.ReasonStatefulSetClaim, "has a claim template"},
		{"its account is back", "sa/bot \n" + binding("crb/b", account("bot")), "crb/b", deletion.ReasonStaleBinding, "grants rights to"},
		{"its account is the one that goes", "sa/going \n" + binding("crb/b", account("going")), "crb/b", deletion.ReasonStaleBinding, ""},
		{"its Service is back", gate, "hook/gate", deletion.ReasonLostBackend, "it calls"},
	} {
		view := cluster(t, c.cluster)
		ok, whyNot := plan.StillLeftover(view, deletion.Item{SweptAs: c.reason}, pick(view, c.id)[0], func(uid types.UID) bool { return uid == "sa/going" })
		if ok != (c.whyNot == "") || !strings.Contains(whyNot, c.whyNot) {
			t.Errorf("%s: got %t, %q", c.name, ok, whyNot)
		}
	}
}
