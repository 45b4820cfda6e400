package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWhatOperatorsObjectsUse(t *testing.T) {
	const ref = "{name: x}"
	var examples []example
	for _, c := range []struct{ user, field, value, used string }{
		{"pg", "backup.barmanObjectStore.s3Credentials.secretAccessKey", ref, "secret"},
		{"pg", "externalClusters", "[{name: old, barmanObjectStore: {azureCredentials: {storageKey: {name: x}}}}]", "secret"},
		{"pg", "externalClusters", "[{name: old, password: {name: x}}]", "secret"},
		{"pg", "imagePullSecrets", "[{name: x}]", "secret"},
		{"pg", "certificates.serverTLSSecret", "x", "secret"},
		{"pg", "env", "[{name: A, valueFrom: {secretKeyRef: {name: x}}}]", "secret"},
		{"pg", "envFrom", "[{configMapRef: {name: x}}]", "cm"},
		{"pg", "serviceAccountName", "x", "sa"},
		{"pgrole", "passwordSecret", ref, "secret"},
		{"pooler", "pgbouncer.authQuerySecret", ref, "secret"},
		{"store", "provider.aws.auth.secretRef.accessKeyIDSecretRef", ref, "secret"},
		{"store", "provider.vault.auth.kubernetes.serviceAccountRef", ref, "sa"},
		{"store", "provider.vault.caProvider", "{type: ConfigMap, name: x}", "cm"},
		{"cstore", "provider.vault.auth.tokenSecretRef", "{namespace: shop, name: x}", "secret"},
		{"es", "target.template.templateFrom", "[{configMap: {name: x}}]", "cm"},
		{"es", "data", "[{sourceRef: {storeRef: {name: x}}}]", "store"},
		{"es", "dataFrom", "[{sourceRef: {storeRef: {kind: ClusterSecretStore, name: x}}}]", "cstore"},
		{"issuer", "acme.solvers", "[{dns01: {cloudflare: {apiTokenSecretRef: {name: x}}}}]", "secret"},
		{"issuer", "vault.auth.appRole.secretRef", ref, "secret"},
		{"cert", "keystores.pkcs12.passwordSecretRef", ref, "secret"},
		{"gateway", "tls.backend.clientCertificateRef", ref, "secret"},
		{"gateway", "tls.frontend.default.validation.caCertificateRefs", "[{group: '', kind: ConfigMap, name: x}]", "cm"},
		{"listeners", "listeners", "[{tls: {certificateRefs: [{name: x}]}}]", "secret"},
		{"listeners", "parentRef", ref, "gateway"},
		{"prometheus", "remoteWrite", "[{tlsConfig: {keySecret: {name: x}}}]", "secret"},
		{"prometheus", "remoteRead", "[{oauth2: {proxyConnectHeader: {Authorization: [{name: x}]}}}]", "secret"},
		{"alerts", "receivers", "[{slackConfigs: [{apiURL: {name: x}}]}]", "secret"},
		{"git", "proxySecretRef", ref, "secret"},
		{"oci", "certSecretRef", ref, "secret"},
		{"oci", "serviceAccountName", "x", "sa"},
		{"chart", "verify.secretRef", ref, "secret"},
		{"hr", "chartRef", "{kind: ExternalArtifact, name: x}", "artifact"},
	} {
		body, used := c.value, c.used+"/x"
		for _, key := range slices.Backward(strings.Split("spec."+c.field, ".")) {
			body = "{" + key + ": " + body + "}"
		}
		examples = append(examples, example{
			name: c.user + " " + c.field, cluster: used + "\n" + c.user + "/user " + body, targets: used, warnings: "InUse " + used + " " + c.user + "/user",
		})
	}
	run(t, append(examples, example{
		name: "a ClusterIssuer's are in cert-manager's namespace", targets: "secret/x secret/x@cert-manager",
		cluster: "secret/x \n secret/x@cert-manager \n cissuer/user {spec: {ca: {secretName: x}}}", warnings: "InUse secret/x@cert-manager cissuer/user",
	}, example{
		name: "a text where a reference could stand names nothing", targets: "secret/x",
		cluster: "secret/x \n prometheus/user {spec: {externalLabels: {username: x}}}",
	}))
}

func TestWhatCloudNativePGDrops(t *testing.T) {
	for _, c := range []struct{ kind, finalizer, field string }{
		{"pgrole", "deleteRole", "databaseRole"}, {"pub", "deletePublication", "publication"}, {"sub", "deleteSubscription", "subscription"},
	} {
		run(t, []example{{
			name: c.field, targets: fmt.Sprintf("%s/drop %[1]s/retain %[1]s/unheld", c.kind),
			cluster: fmt.Sprintf(`%[1]s/drop +cnpg.io/%[2]s {spec: {%[3]sReclaimPolicy: delete}}
				%[1]s/retain +cnpg.io/%[2]s {spec: {%[3]sReclaimPolicy: retain}}
				%[1]s/unheld {spec: {%[3]sReclaimPolicy: delete}}`, c.kind, c.finalizer, c.field),
			warnings: "ExternalEffect! " + c.kind + "/drop", says: "CloudNativePG drops the",
		}})
	}
}
