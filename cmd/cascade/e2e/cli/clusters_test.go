package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

// contexts makes a kubeconfig that has no current context.
func contexts(t *testing.T, namespace string, envs map[string]*sandboxtest.Env) *clientcmdapi.Config {
	all := clientcmdapi.NewConfig()
	for name, env := range envs {
		config, err := clientcmd.LoadFromFile(env.Kubeconfig())
		check(t, err)
		all.Clusters[name], all.AuthInfos[name] = config.Clusters["sandbox"], config.AuthInfos["sandbox"]
		all.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: namespace}
	}
	return all
}

func TestTheContextChoosesTheCluster(t *testing.T) {
	prod, staging := sandboxtest.Shared(t), sandboxtest.New(t, sandbox.Options{NoPostgres: true})
	ns, home := prod.Namespace(t), t.TempDir()
	staging.Apply(t, "", `{apiVersion: v1, kind: Namespace, metadata: {name: `+ns+`}}`)
	inProd, inStaging := prod.ConfigMap(t, ns, "x"), staging.ConfigMap(t, ns, "x")
	save := func(name string, config *clientcmdapi.Config) string {
		check(t, clientcmd.WriteToFile(*config, filepath.Join(home, name)))
		return filepath.Join(home, name)
	}
	served := save("served", contexts(t, "", map[string]*sandboxtest.Env{"prod": prod, "prod-again": prod, "staging": staging}))
	serving := func(names string) shell {
		server := cascadetest.Start(t, prod, cascadetest.Options{Kubeconfig: served, Flags: []string{"--contexts", names, "--impersonate=false"}})
		s := shell{Env: prod, t: t, program: cascadetest.Binary(t), home: home}
		return s.with("HOME="+home, "GORACE=atexit_sleep_ms=0", "CASCADE_SERVER="+server.URL, "CASCADE_TOKEN="+server.User(t).Token)
	}

	// The person's names are not the server's, and one of them misleads.
	mine := contexts(t, ns, map[string]*sandboxtest.Env{"prod": staging, "live": prod, "limited": staging})
	mine.AuthInfos["limited"].Impersonate = "nobody"
	noCurrent := save("no-current", mine)
	mine.CurrentContext = "prod"
	config := save(".kube/config", mine)

	both, remove := serving("prod,staging"), []string{"delete", "cm/x", "--yes"}
	both.run(ok, "plan", "cm/x", "--live").says("(cluster staging)")
	both.run(ok, "plan", "cm/x", "--live", "-n", ns).says("(cluster staging)")
	both.run(ok, "plan", "cm/x", "--live", "--context", "live").says("(cluster prod)")
	both.run(ok, "plan", "cm/x", "--live", "--context", "limited", "--cluster", "staging").says("(cluster staging)")
	both.run(mistake, append(remove, "--context", "limited")...).says("you may not get its namespace kube-system", "--cluster: prod, staging")
	both.run(mistake, append(remove, "--kubeconfig", noCurrent, "-n", ns)...).says("no current context", "--cluster")
	both.with("KUBECONFIG=mistyped").run(mistake, append(remove, "-n", ns)...).says("is missing", "--cluster")

	others := serving("prod,prod-again")
	others.run(mistake, remove...).says("a cluster that this server does not have", "--cluster: prod, prod-again")
	others.run(mistake, "leftovers").says("a cluster that this server does not have")
	others.run(mistake, append(remove, "--context", "live")...).says("could be any of prod, prod-again")

	both.run(ok, remove...).says("(cluster staging)", "1 deleted")
	staging.MustBeGone(t, inStaging)
	staging.StopAPIServer()
	both.run(mistake, remove...).says(`cannot tell which cluster the context "prod" is`, "--cluster")
	prod.MustBeUntouched(t, inProd)

	check(t, os.Remove(config))
	both.run(ok, "plan", "cm/x", "--live", "-n", ns).says("(cluster prod)")
	others.run(ok, "plan", "cm/x", "--live", "-n", ns, "--context", "prod-again").says("(cluster prod-again)")
}
