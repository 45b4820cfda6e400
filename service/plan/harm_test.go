package plan_test

import (
	"strings"
	"testing"
)

const (
	gateClient = "clientConfig: {service: {namespace: shop, name: gate}}"
	gatePod    = "metadata: {labels: {app: gate}}, spec: {volumes: [{name: v, secret: {secretName: tls}}]}"
	readyPod   = `status: {conditions: [{type: Ready, status: "True"}]}`
	// served is a Service with a Deployment and one ready pod behind it.
	served = `svc/gate {spec: {selector: {app: gate}}}
		secret/tls
		deploy/gate {spec: {template: {` + gatePod + `}}}
		pod/gate <=deploy/gate {` + gatePod + ", " + readyPod + "}\n"
	gateHook = "hook/gate {webhooks: [{" + gateClient + `, rules: [{operations: [CREATE], apiGroups: [""], resources: [secrets]}]}]}` + "\n"
)

func TestWhatTheAPIServerNeeds(t *testing.T) {
	const (
		converted = "crd/c {spec: {conversion: {webhook: {" + gateClient + "}}}}"
		byHand    = "svc/gate \n ep/gate \n" + gateHook
		slice     = "slice/own {metadata: {labels: {kubernetes.io/service-name: gate}}}"
		spare     = "pod/spare {metadata: {labels: {app: gate}}"
	)
	run(t, []example{
		{name: "a webhook's last workload", cluster: served + gateHook, targets: "deploy/gate", warnings: "BreaksCluster! hook/gate deploy/gate pod/gate", says: `the last behind Service "shop/gate"`},
		{name: "an APIService's", cluster: served + "api/a {spec: {service: {namespace: shop, name: gate}}}", targets: "deploy/gate", warnings: "BreaksCluster! api/a deploy/gate pod/gate"},
		{name: "a conversion webhook's", cluster: served + converted, targets: "deploy/gate", warnings: "BreaksCluster! crd/c deploy/gate pod/gate"},
		{name: "a conversion webhook's Service", cluster: served + converted, targets: "svc/gate", warnings: "BreaksCluster! crd/c svc/gate"},
		{name: "not where another pod is ready", cluster: served + gateHook + spare + ", " + readyPod + "}", targets: "deploy/gate"},
		{name: "but where it is not", cluster: served + gateHook + spare + "}", targets: "deploy/gate", warnings: "BreaksCluster! hook/gate deploy/gate pod/gate"},
		{name: "not where the pods are orphaned", cluster: served + gateHook, targets: "deploy/gate", policy: "Orphan"},
		{name: "not where the webhook goes too", cluster: served + gateHook, targets: "deploy/gate svc/gate hook/gate"},
		{name: "not for another workload", cluster: served + gateHook + web, targets: "deploy/web"},
		{
			name: "a pod that is replaced is no danger", cluster: served + gateHook, targets: "pod/gate",
			warnings: "BreaksCluster hook/gate pod/gate \n WillBeRecreated pod/gate deploy/gate", says: "until they are replaced",
		},
		{
			name: "unless the webhook has to admit it", cluster: served + strings.Replace(gateHook, "secrets", "pods", 1), targets: "pod/gate",
			warnings: "BreaksCluster! hook/gate pod/gate \n WillBeRecreated pod/gate deploy/gate",
		},
		{
			name: "what its pods need to start", cluster: served + gateHook, targets: "secret/tls",
			warnings: "BreaksCluster! hook/gate secret/tls \n InUse secret/tls deploy/gate pod/gate",
		},
		{name: "hand-made Endpoints", cluster: byHand, targets: "ep/gate", warnings: "BreaksCluster! hook/gate ep/gate"},
		{name: "not where a slice stays", cluster: byHand + slice, targets: "ep/gate"},
		{
			name: "built-in roles and APIs", targets: "crb/scheduler api/v1.apps", warnings: "BreaksCluster! crb/scheduler \n BreaksCluster! api/v1.apps",
			cluster: `crb/scheduler {metadata: {labels: {kubernetes.io/bootstrapping: rbac-defaults}}}
				api/v1.apps {metadata: {labels: {kube-aggregator.kubernetes.io/automanaged: onstart}}}`,
		},
		{name: "webhooks that cannot be read", cluster: served, targets: "deploy/gate", adjust: unreadable("hook"), warnings: "Incomplete!"},
	})
}

func TestThePolicyParametersThatAdmissionNeeds(t *testing.T) {
	const params = "cm/a {metadata: {labels: {limits: x}}} \n cm/b {metadata: {labels: {limits: x}}} \n ns/shop \n"
	bound := func(failurePolicy, ref string) string {
		return params + "vap/p {spec: {failurePolicy: " + failurePolicy + ", paramKind: {apiVersion: v1, kind: ConfigMap}}} \n" +
			"vapb/b {spec: {policyName: p, paramRef: {" + ref + "}}}"
	}
	const selected = "namespace: shop, selector: {matchLabels: {limits: x}}"
	run(t, []example{
		{name: "by name", cluster: bound("Fail", "namespace: shop, name: a"), targets: "cm/a", warnings: "BreaksCluster! vapb/b cm/a"},
		{name: "with their namespace", cluster: bound("Fail", "namespace: shop, name: a"), targets: "ns/shop", warnings: "BreaksCluster! vapb/b cm/a"},
		{name: "not where they are that namespace's own", cluster: bound("Fail", "name: a"), targets: "ns/shop"},
		{name: "not another object", cluster: bound("Fail", "namespace: shop, name: a"), targets: "cm/b"},
		{name: "the last selected", cluster: bound("Fail", selected), targets: "cm/a cm/b", warnings: "BreaksCluster! vapb/b cm/a cm/b"},
		{name: "one of several", cluster: bound("Fail", selected), targets: "cm/a", warnings: "ProtectionRemoved vapb/b cm/a"},
		{name: "failing open", cluster: bound("Ignore", "name: a"), targets: "cm/a", warnings: "ProtectionRemoved vapb/b cm/a"},
		{name: "optional", cluster: bound("Fail", "name: a, parameterNotFoundAction: Allow"), targets: "cm/a", warnings: "ProtectionRemoved vapb/b cm/a"},
		{
			name: "their CRD", targets: "crd/c", warnings: "BreaksCluster! vapb/b crd/c",
			cluster: `crd/c {spec: {group: example.com, names: {kind: Widget}}}
				vap/p {spec: {paramKind: {apiVersion: example.com/v1, kind: Widget}}}
				vapb/b {spec: {policyName: p, paramRef: {name: a, parameterNotFoundAction: Allow}}}`,
		},
	})
}

func TestWhatStopsProtecting(t *testing.T) {
	const (
		pods = `ns/shop
			pod/a {metadata: {labels: {app: a}}}
			pod/b
			netpol/all {spec: {policyTypes: [Ingress]}}
		`
		policy = "vap/p \n vapb/b {spec: {policyName: p, validationActions: [Deny]}}"
	)
	run(t, []example{
		{name: "the last NetworkPolicy", cluster: pods, targets: "netpol/all", warnings: "ProtectionRemoved netpol/all pod/a pod/b", says: "against incoming traffic"},
		{
			name: "for the pods that no other isolates that way", targets: "netpol/all", warnings: "ProtectionRemoved netpol/all pod/b",
			cluster: pods + "netpol/a {spec: {podSelector: {matchLabels: {app: a}}, policyTypes: [Ingress]}} \n netpol/out {spec: {policyTypes: [Egress]}}",
		},
		{name: "not in a namespace that goes", cluster: pods + "quota/q", targets: "ns/shop"},
		{name: "a disruption budget", cluster: pods + "pdb/a {spec: {selector: {matchLabels: {app: a}}}}", targets: "pdb/a", warnings: "ProtectionRemoved pdb/a pod/a"},
		{name: "a quota", cluster: pods + "quota/q", targets: "quota/q", warnings: "ProtectionRemoved quota/q"},
		{name: "a webhook", cluster: served + gateHook, targets: "hook/gate", warnings: "ProtectionRemoved hook/gate"},
		{name: "a policy's binding", cluster: policy, targets: "vapb/b", warnings: "ProtectionRemoved vapb/b"},
		{name: "a policy, once", cluster: policy, targets: "vap/p vapb/b", warnings: "ProtectionRemoved vap/p"},
		{
			name: "the backend of a webhook that fails open", targets: "deploy/gate", warnings: "ProtectionRemoved hook/gate deploy/gate pod/gate",
			cluster: served + strings.Replace(gateHook, "{clientConfig", "{failurePolicy: Ignore, clientConfig", 1),
		},
	})
}
