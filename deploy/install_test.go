package deploy_test

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

// container stands in for the kubelet that the sandbox lacks. It runs the real binary with a pod's arguments,
// variables, volumes and ServiceAccount, moving each mount under a temporary folder.
type container struct {
	spec       corev1.Container
	binary     string
	env        []string
	kubeconfig string
	url        string
	// reviews is where it serves them, and stop ends it.
	reviews string
	stop    func()
	client  *http.Client
}

func (r release) container(t *testing.T, binary string) *container {
	pod, root := r.pod(t), t.TempDir()
	c := &container{spec: pod.Spec.Containers[0], binary: binary, kubeconfig: r.kubeconfigOf(t, pod), client: &http.Client{}}
	volumes := map[string]corev1.Volume{}
	for _, volume := range pod.Spec.Volumes {
		volumes[volume.Name] = volume
	}
	for _, mount := range c.spec.VolumeMounts {
		dir := filepath.Join(root, mount.MountPath)
		check(t, os.MkdirAll(dir, 0o700))
		for name, content := range r.files(t, volumes[mount.Name]) {
			check(t, os.WriteFile(filepath.Join(dir, name), content, 0o440))
		}
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	check(t, listener.Close())
	c.url = strings.ToLower(string(c.spec.ReadinessProbe.HTTPGet.Scheme)) + "://" + listener.Addr().String()

	c.env = []string{"CASCADE_KUBECONFIG=" + c.kubeconfig}
	for _, variable := range c.spec.Env {
		value := variable.Value
		switch {
		case variable.ValueFrom != nil:
			from := variable.ValueFrom.SecretKeyRef
			value = string(r.secret(t, from.Name)[from.Key])
		case variable.Name == "CASCADE_LISTEN":
			value = listener.Addr().String()
		case variable.Name == "CASCADE_ADMISSION_LISTEN":
			c.reviews = must(r.ReserveAddress())
			value = c.reviews
		case filepath.IsAbs(value):
			value = filepath.Join(root, value)
		}
		c.env = append(c.env, variable.Name+"="+value)
	}
	for _, initial := range pod.Spec.InitContainers {
		cmd := c.command(t, deletion.Each(initial.Args, func(arg string) string {
			if filepath.IsAbs(arg) {
				return filepath.Join(root, arg)
			}
			return arg
		})...)
		cmd.Env = []string{"KUBECONFIG=" + c.kubeconfig}
		output(t, cmd)
	}
	return c
}

// pod waits for the cluster to admit one of the Deployment's pods.
func (r release) pod(t *testing.T) corev1.Pod {
	var pods []corev1.Pod
	sandboxtest.Eventually(t, "a pod to be admitted", func() bool {
		pods = must(r.Client.CoreV1().Pods(r.namespace).List(t.Context(), metav1.ListOptions{})).Items
		return len(pods) > 0
	})
	return pods[0]
}

func (r release) files(t *testing.T, volume corev1.Volume) map[string][]byte {
	files := map[string][]byte{}
	if volume.Secret != nil {
		maps.Copy(files, r.secret(t, volume.Secret.SecretName))
	}
	if volume.ConfigMap != nil {
		for name, text := range must(r.Client.CoreV1().ConfigMaps(r.namespace).Get(t.Context(), volume.ConfigMap.Name, metav1.GetOptions{})).Data {
			files[name] = []byte(text)
		}
	}
	return files
}

func (r release) kubeconfigOf(t *testing.T, pod corev1.Pod) string {
	accounts := r.Client.CoreV1().ServiceAccounts(r.namespace)
	token := must(accounts.CreateToken(t.Context(), pod.Spec.ServiceAccountName, &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))
	config, path := must(clientcmd.LoadFromFile(r.Kubeconfig())), filepath.Join(t.TempDir(), "kubeconfig")
	config.AuthInfos["sandbox"].Token = token.Status.Token
	check(t, clientcmd.WriteToFile(*config, path))
	sandboxtest.Eventually(t, "the account's rights", func() bool {
		return r.may(t, authorizationv1.ResourceAttributes{Verb: "list", Resource: "pods"}) &&
			r.may(t, authorizationv1.ResourceAttributes{Verb: "create", Resource: "secrets", Namespace: r.namespace})
	})
	return path
}

func (c *container) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), c.binary, args...)
	cmd.Env, cmd.Dir = c.env, t.TempDir()
	return cmd
}

// start runs the container until the test ends, and returns once its probes pass.
func (c *container) start(t *testing.T) {
	cmd, exited := c.command(t, c.spec.Args...), make(chan struct{})
	cmd.Stderr = t.Output()
	check(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	c.stop = func() {
		_ = cmd.Process.Kill()
		<-exited
	}
	t.Cleanup(c.stop)
	for _, probe := range []*corev1.Probe{c.spec.StartupProbe, c.spec.LivenessProbe, c.spec.ReadinessProbe} {
		sandboxtest.Eventually(t, probe.HTTPGet.Path, func() bool {
			select {
			case <-exited:
				t.Fatal("the server exited")
			default:
			}
			response, err := c.client.Get(c.url + probe.HTTPGet.Path)
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		})
	}
}

// delete asks, as a user, to delete a ConfigMap, and returns the state that this ends in or the error's code.
func (c *container) delete(t *testing.T, user, namespace, name string, tokenFlags ...string) string {
	body := fmt.Sprintf(`{"targets": [{"kind": "ConfigMap", "namespace": %q, "name": %q}]}`, namespace, name)
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, c.url+"/v1/deletions?wait=60s", strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+output(t, c.command(t, append([]string{"token", "--user", user}, tokenFlags...)...)))
	response, err := c.client.Do(request)
	check(t, err)
	defer response.Body.Close()
	raw := must(io.ReadAll(response.Body))
	var answer struct{ State, Code string }
	check(t, json.Unmarshal(raw, &answer))
	t.Logf("%s deletes %s: %s", user, name, raw)
	return cmp.Or(answer.State, answer.Code)
}

func TestTheChartDoesTheMainJob(t *testing.T) {
	t.Parallel()
	binary := cascadetest.Binary(t)

	t.Run("with its defaults", func(t *testing.T) {
		// Its webhook sees a whole cluster.
		r := newReleaseIn(t, sandboxtest.New(t, sandbox.Options{NoPostgres: true}))
		output(t, r.helm(t, "install", "cascade", chart))
		c := r.container(t, binary)
		auditor := r.startBehindService(t, c)
		r.mainJob(t, c)
		r.webhookJob(t, c, auditor)
	})

	t.Run("with Postgres, replicas, TLS, auth and policy", func(t *testing.T) {
		r := newRelease(t)
		certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		check(t, err)
		r.Apply(t, r.namespace, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {url: %q, tls.crt: %q, tls.key: %q}}`,
			r.Database(t), certificate, key))
		output(t, r.helm(t, "install", "cascade", chart, "--set-file", "policy=policy.example.yaml", "--set",
			"admission.enabled=false,replicas=2,postgres.secretName=own,tls.secretName=own,auth.localTokens=true,trustedProxies={127.0.0.2,127.0.1.0/24}"))
		c := r.container(t, binary)
		c.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: must(cert.NewPoolFromBytes(certificate))}}
		c.start(t)
		ns := r.mainJob(t, c)

		r.Apply(t, "", `{apiVersion: v1, kind: Namespace, metadata: {name: `+ns+`, labels: {environment: production}}}`)
		r.ConfigMap(t, ns, "live")
		if got := c.delete(t, "alice", ns, "live"); got != string(deletion.CodePolicyDenied) {
			t.Errorf("in production without a ticket: %s", got)
		}
		if len(r.List(t, "policy/v1", "PodDisruptionBudget", r.namespace)) != 1 || len(r.List(t, "v1", "PersistentVolumeClaim", r.namespace)) != 0 {
			t.Error("want a disruption budget and no volume")
		}
	})
}

// mainJob shows that only a caller's rights delete, and returns the namespace that it used.
func (r release) mainJob(t *testing.T, c *container) string {
	ns := r.Namespace(t)
	owner := r.ConfigMap(t, ns, "owner")
	dependent := r.ConfigMap(t, ns, "dependent", sandboxtest.OwnedBy(owner, true))
	r.Grant(t, "alice", ns, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get", "list", "delete"}})

	itself := kubernetes.NewForConfigOrDie(must(clientcmd.BuildConfigFromFlags("", c.kubeconfig)))
	if err := itself.CoreV1().ConfigMaps(ns).Delete(t.Context(), "owner", metav1.DeleteOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("the account deletes as itself: %v", err)
	}
	if got := c.delete(t, "stranger", ns, "owner"); got != string(deletion.CodeForbidden) {
		t.Errorf("without rights: %s", got)
	}
	if got := c.delete(t, "alice", ns, "owner"); got != string(deletion.StateSucceeded) {
		t.Errorf("with rights: %s", got)
	}
	if r.Get(t, owner) != nil || r.Get(t, dependent) != nil {
		t.Error("the objects remain")
	}
	return ns
}
