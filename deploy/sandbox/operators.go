package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// Operator is a real operator that a sandbox can run. It has no Deployment and no webhook there.
type Operator string

// The operators.
const (
	// Flux is its source, kustomize and helm controllers.
	Flux Operator = "flux"
	// ExternalSecrets can use its fake and kubernetes providers.
	ExternalSecrets Operator = "external-secrets"
	// CloudNativePG gets a Cluster as far as its first instance's pod, which stays Pending. That takes Nodes.
	CloudNativePG Operator = "cloudnative-pg"
	// CertManager has its self-signed and CA issuers, and makes Certificates for Ingresses.
	CertManager Operator = "cert-manager"
	// ArgoCD is its application and ApplicationSet controllers, and its repository server. It has the project "default",
	// and reads OCI artifacts from loopback. It runs only on Linux, with user namespaces.
	ArgoCD Operator = "argocd"
)

// recipe says how to run an operator.
type recipe struct {
	namespace string
	crds      []CRDs
	// programs are built, and their paths given to servers in this order.
	programs []program
	// packages come from conda-forge. The folder of their programs is the last of the paths.
	packages []string
	servers  func(s *Sandbox, paths []string) ([]*server, error)
	// settings is a manifest of what the operator cannot start without.
	settings string
}

func (r recipe) obtain(ctx context.Context) ([]string, error) {
	paths, err := buildAll(ctx, r.programs)
	if err != nil || r.packages == nil {
		return paths, err
	}
	bin, err := binaries(ctx, r.packages)
	return append(paths, bin), err
}

// Available says whether the operator can run on this system.
func (o Operator) Available() bool { return o != ArgoCD || runtime.GOOS == "linux" }

// Namespace returns the operator's own namespace, which exists once it runs.
func (o Operator) Namespace() string { return recipes[o].namespace }

// User returns the name under which the operator acts. No such ServiceAccount exists.
func (o Operator) User() string { return "system:serviceaccount:" + o.Namespace() + ":" + string(o) }

// StopOperator kills one of Options.Operators.
func (s *Sandbox) StopOperator(operator Operator) {
	if s.operators[operator] == nil {
		panic("the sandbox's options leave out " + operator)
	}
	for _, srv := range s.operators[operator] {
		srv.stop()
	}
}

// StartOperator undoes StopOperator, and returns once the operator works. Each of its programs gets the flags.
func (s *Sandbox) StartOperator(ctx context.Context, operator Operator, flags ...string) error {
	if s.operators[operator] == nil {
		return fmt.Errorf("the sandbox's options leave out %s", operator)
	}
	for _, srv := range s.operators[operator] {
		srv.flags = flags
	}
	return startAll(ctx, s.operators[operator])
}

// OperatorLogs returns the files in which the processes of the sandbox's operators log.
func (s *Sandbox) OperatorLogs() []string {
	var logs []string
	for _, servers := range s.operators {
		for _, srv := range servers {
			logs = append(logs, srv.logPath())
		}
	}
	return logs
}

func (s *Sandbox) prepareOperators(ctx context.Context, operators []Operator) error {
	s.operators = map[Operator][]*server{}
	for _, operator := range operators {
		recipe, known := recipes[operator]
		if !known || !operator.Available() {
			return fmt.Errorf("the sandbox cannot run %q on %s", operator, runtime.GOOS)
		}
		paths, err := recipe.obtain(ctx)
		if err != nil {
			return err
		}
		if s.operators[operator], err = recipe.servers(s, paths); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) installOperator(ctx context.Context, operator Operator) error {
	apply := exec.CommandContext(ctx, s.Bin("kubectl"), "apply", "--kubeconfig", s.Kubeconfig(), "--cache-dir", s.path("kubectl-cache"),
		"--server-side", "--validate=false", "--namespace", operator.Namespace(), "--filename", "-")
	apply.Stdin = strings.NewReader("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + operator.Namespace() + "}\n---" + recipes[operator].settings)
	if out, err := apply.CombinedOutput(); err != nil {
		return fmt.Errorf("install %s: %w\n%s", operator, err, out)
	}
	return s.StartOperator(ctx, operator)
}

// controller describes a program that acts as one of users, and that keeps its files in the sandbox's folder.
func (s *Sandbox) controller(part, program, greeting string, args ...string) *server {
	return &server{
		program:  program,
		args:     args,
		env:      []string{"KUBECONFIG=" + s.kubeconfigOf(part), "HOME=" + s.dir, "TMPDIR=" + s.dir},
		dir:      s.dir,
		signal:   syscall.SIGKILL,
		greeting: greeting,
	}
}

func startAll(ctx context.Context, servers []*server) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, srv := range servers {
		group.Go(func() error { return srv.start(ctx) })
	}
	return group.Wait()
}
