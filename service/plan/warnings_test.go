package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/plantest"
)

func TestDangers(t *testing.T) {
	run(t, []example{{
		name: "a volume that is deleted", targets: "pv/erased pv/retained",
		cluster:  "pv/erased {spec: {persistentVolumeReclaimPolicy: Delete}} \n pv/retained {spec: {persistentVolumeReclaimPolicy: Retain}}",
		warnings: "DataLoss! pv/erased",
	}, {
		name: "a volume that is recycled", targets: "pvc/data", cluster: claim + volume("Recycle", "nfs: {}"),
		items: "pvc/data Delete/Target \n pv/disk Leftover/RetainedVolume <pvc/data", warnings: "DataLoss! pv/disk pvc/data",
	}, {
		name: "no loss where the claim is orphaned", targets: "sts/db", policy: "Orphan",
		cluster: db + "pvc/data <=sts/db \n" + volume("Delete", "csi: {}"),
	}, {
		name: "no loss where every instance is a target", targets: "crd/widgets.example.com widget/a", cluster: widgetCRD + "widget/a",
	}, {
		name: "an APIService that loses its Service also keeps the namespace", targets: "ns/shop",
		cluster: "ns/shop \n svc/api \n api/v1.example.com {spec: {service: {namespace: shop, name: api}}}",
		items: `ns/shop Delete/Target APIService(api/v1.example.com)
			svc/api Delete/InNamespace <ns/shop
			api/v1.example.com Leftover/LostBackend <svc/api`,
		warnings: "BreaksCluster! api/v1.example.com svc/api", says: "no namespace will finish deleting",
	}, {
		name: "a webhook that fails open breaks nothing", targets: "svc/gate",
		cluster: strings.Replace(gate, "{clientConfig", "{failurePolicy: Ignore, clientConfig", 1),
		items:   "svc/gate Delete/Target \n hook/gate Leftover/LostBackend <svc/gate",
	}, {
		name: "nor does one that goes too", targets: "svc/gate hook/gate", cluster: gate,
	}})
}

func TestWhatCouldNotBeRead(t *testing.T) {
	down := func(_ *plan.Input, view *plantest.View) {
		view.Unreadable = []plan.Unread{{GroupVersion: schema.GroupVersion{Group: "metrics.k8s.io", Version: "v1"}}}
	}
	for _, c := range []struct {
		example
		unread string
	}{
		{example{name: "a namespaced kind", targets: "cm/a", adjust: unreadable("widget"), warnings: "Incomplete!"}, "widgets.example.com"},
		{example{name: "a whole group", targets: "cm/a", adjust: down, warnings: "Incomplete"}, "metrics.k8s.io/v1"},
		{example{name: "a kind that the cascade cannot reach", targets: "cm/a", adjust: unreadable("pv")}, ""},
		{example{name: "the same below a claim", targets: "pvc/data", adjust: unreadable("pv"), warnings: "Incomplete!"}, "persistentvolumes"},
		{example{name: "the same below a cluster-scoped owner", targets: "cr/a", adjust: unreadable("pv"), warnings: "Incomplete!"}, "persistentvolumes"},
	} {
		c.cluster = "cm/a \n cr/a \n" + claim
		made := c.plan(t)
		wantLines(t, c.name, warningLines(made), c.warnings)
		if got := strings.Join(made.Unread, " "); got != c.unread || made.Complete != (got == "") {
			t.Errorf("%s: complete is %t, and unread %q", c.name, made.Complete, got)
		}
	}
}

func TestInUse(t *testing.T) {
	const usesSecret = "{volumes: [{name: v, secret: {secretName: s}}]}"
	run(t, []example{{
		name: "a Secret, by pods, templates, Ingresses and accounts", targets: "secret/s",
		cluster: `secret/s
			pod/volume {spec: ` + usesSecret + `}
			pod/env {spec: {containers: [{envFrom: [{secretRef: {name: s}}]}]}}
			pod/pull {spec: {imagePullSecrets: [{name: s}]}}
			cron/nightly {spec: {jobTemplate: {spec: {template: {spec: ` + usesSecret + `}}}}}
			ing/site {spec: {tls: [{secretName: s}]}}
			sa/puller {imagePullSecrets: [{name: s}]}
			pod/far@other {spec: ` + usesSecret + `}
			pod/namesake {spec: {volumes: [{name: v, configMap: {name: s}}]}}`,
		warnings: "InUse secret/s cron/nightly ing/site pod/env pod/pull pod/volume sa/puller", says: "and 3 more stay and use it",
	}, {
		name: "not by what goes, has finished or is an old revision", targets: "secret/s pod/going",
		cluster: web + `secret/s
			pod/going {spec: ` + usesSecret + `}
			pod/leaving +hold terminating {spec: ` + usesSecret + `}
			pod/done {spec: ` + usesSecret + `, status: {phase: Failed}}
			job/done {spec: {template: {spec: ` + usesSecret + `}}, status: {conditions: [{type: Complete, status: "True"}]}}
			rs/old <=deploy/web {spec: {replicas: 0, template: {spec: ` + usesSecret + `}}}`,
	}, {
		name: "backends, roles and classes", targets: "svc/web role/r cr/c sc/fast pc/high ic/edge",
		cluster: `svc/web
			role/r
			cr/c
			sc/fast
			pc/high
			ic/edge
			ing/site {spec: {ingressClassName: edge, rules: [{http: {paths: [{backend: {service: {name: web}}}]}}]}}
			rb/local {roleRef: {kind: Role, name: r}}
			rb/wide@other {roleRef: {kind: ClusterRole, name: c}}
			pvc/data {spec: {storageClassName: fast}}
			ds/agent {spec: {template: {spec: {priorityClassName: high}}}}`,
		warnings: `InUse svc/web ing/site
			InUse role/r rb/local
			InUse cr/c rb/wide@other
			InUse sc/fast pvc/data
			InUse pc/high ds/agent
			InUse ic/edge ing/site`,
		says: `StorageClass "fast" is deleted, but PersistentVolumeClaim "shop/data" stays and uses it as its storage class.`,
	}})
}

func TestWillBeRecreated(t *testing.T) {
	const chain = web + "rs/now <=deploy/web \n pod/p <=rs/now \n rs/old <=deploy/web {spec: {replicas: 0}}\n"
	run(t, []example{
		{name: "a pod names the top of its chain", targets: "pod/p", cluster: chain, warnings: "WillBeRecreated pod/p deploy/web", says: `delete Deployment "shop/web" instead`},
		{name: "the current ReplicaSet, and not its pods", targets: "rs/now", cluster: chain, warnings: "WillBeRecreated rs/now deploy/web"},
		{name: "not an old ReplicaSet", targets: "rs/old", cluster: chain},
		{name: "not where the controller goes too", targets: "pod/p deploy/web", cluster: chain},
		{name: "not a CronJob's Job or a finished pod", targets: "job/run pod/done", cluster: "cron/c \n job/run <=cron/c \n job/j \n pod/done <=job/j {status: {phase: Succeeded}}"},
		{
			name: "Endpoints, if their Service selects", targets: "ep/auto ep/manual",
			cluster: "svc/auto {spec: {selector: {app: web}}} \n svc/manual \n ep/auto \n ep/manual", warnings: "WillBeRecreated ep/auto svc/auto",
		},
		{
			name: "what the control plane keeps", targets: "sa/default cm/kube-root-ca.crt flow/probes flow/own",
			cluster:  `sa/default` + "\n cm/kube-root-ca.crt \n flow/own \n" + `flow/probes {metadata: {annotations: {apf.kubernetes.io/autoupdate-spec: "true"}}}`,
			warnings: "WillBeRecreated cm/kube-root-ca.crt flow/probes sa/default",
		},
		{name: "not in a namespace that goes", targets: "ns/shop sa/default pod/p", cluster: chain + "ns/shop \n sa/default"},
	})
}

func TestOtherWarnings(t *testing.T) {
	const fluxed = "cm/a {metadata: {labels: {kustomize.toolkit.fluxcd.io/name: site, kustomize.toolkit.fluxcd.io/namespace: shop}}}\n"
	run(t, []example{{
		name: "objects that a tool manages, once each", targets: "cm/a deploy/argo cm/helm",
		cluster: fluxed + `deploy/argo {metadata: {annotations: {argocd.argoproj.io/tracking-id: "site:apps/Deployment:shop/argo"}}}
			rs/copy <=deploy/argo {metadata: {annotations: {argocd.argoproj.io/tracking-id: "site:apps/Deployment:shop/argo"}}}
			cm/helm {metadata: {annotations: {meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: shop}}}`,
		warnings: "ManagedElsewhere cm/a \n ManagedElsewhere deploy/argo \n ManagedElsewhere cm/helm", says: `Argo CD, through Application "site"`,
	}, {
		name: "not where the manager goes too", targets: "cm/a ks/site", cluster: fluxed + "ks/site",
	}, {
		name: "a terminating target keeps its policy", targets: "cm/a", policy: "Foreground",
		cluster:  "cm/a +hold terminating \n cm/b <=cm/a",
		items:    "cm/a Delete/Target Finalizer(hold) \n cm/b Delete/OwnerDeleted <cm/a Owner(cm/a)",
		warnings: "AlreadyTerminating cm/a", says: "the policy stays Background",
	}, {
		name: "so Orphan comes too late", targets: "cm/a", policy: "Orphan", cluster: "cm/a +hold terminating \n cm/b <=cm/a",
		warnings: "AlreadyTerminating cm/a \n PolicyNotApplicable cm/a cm/b",
	}, {
		name: "a selector that matches nothing",
		adjust: func(in *plan.Input, _ *plantest.View) {
			in.Unmatched = []deletion.Target{{Kind: "Pod", Namespace: "shop", LabelSelector: "app=wbe", OlderThan: "7d"}}
		},
		warnings: "NoMatch", says: "The selector app=wbe matches no Pod older than 7d in namespace shop.",
	}})
}

func TestManyWarningsFoldAndStayDangers(t *testing.T) {
	var e example
	for i := range 100 {
		e.cluster += fmt.Sprintf("pv/v%d {spec: {persistentVolumeReclaimPolicy: Delete}}\n", i)
		e.targets += fmt.Sprintf("pv/v%d ", i)
	}
	warnings := e.plan(t).Warnings
	harmless := slices.ContainsFunc(warnings, func(w deletion.Warning) bool { return w.Severity != deletion.SeverityDanger })
	if last := warnings[len(warnings)-1]; len(warnings) != 20 || harmless || !strings.Contains(last.Message, "81 more") {
		t.Errorf("got %d warnings, ending in %+v", len(warnings), last)
	}
}

func TestProbesAreWhatAdmissionCouldRefuse(t *testing.T) {
	const (
		objects = `ns/shop {metadata: {labels: {tier: prod}}}
			cm/root
			cm/labelled <=cm/root {metadata: {labels: {guard: "yes"}}}
			cm/leaving <=cm/root +hold terminating
			secret/s <=cm/root
		`
		rule     = `{operations: [DELETE], apiGroups: [""], resources: [secrets]}`
		anything = `rules: [{operations: ["*"], apiGroups: ["*"], resources: ["*"]}]`
		policy   = "vap/p {spec: {matchConstraints: {resourceRules: [" + rule + "]}}} \n"
	)
	for _, e := range []example{
		{name: "no rules"},
		{name: "one resource", cluster: "hook/h {webhooks: [{rules: [" + rule + "]}]}", items: "secret/s"},
		{name: "another operation", cluster: "hook/h {webhooks: [{rules: [" + rule + "]}]}", policy: "Orphan"},
		{name: "wildcards", cluster: "hook/h {webhooks: [{" + anything + "}]}", items: "cm/root \n secret/s \n cm/labelled"},
		{name: "an object selector", cluster: `hook/h {webhooks: [{objectSelector: {matchLabels: {guard: "yes"}}, ` + anything + "}]}", items: "cm/labelled"},
		{name: "other namespaces", cluster: "hook/h {webhooks: [{namespaceSelector: {matchLabels: {tier: dev}}, " + anything + "}]}"},
		{name: "an unbound policy", cluster: policy},
		{name: "a bound policy", cluster: policy + "vapb/b {spec: {policyName: p}}", items: "secret/s"},
	} {
		e.cluster, e.targets = objects+e.cluster, "cm/root"
		view, _ := e.input(t)
		probes := deletion.Each(plan.Probes(view, e.plan(t)), func(item deletion.Item) string { return string(item.Object.UID) })
		wantLines(t, e.name, probes, e.items)
	}
}
