package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/service/deletion"
)

//go:embed shop.yaml
var shop []byte

const (
	// shopPods is how many pods the shop's controllers make.
	shopPods     = 4
	pollInterval = 100 * time.Millisecond
	patience     = 3 * time.Minute
)

// stage is a sandbox with a Cascade server on SQLite.
type stage struct {
	box *sandbox.Sandbox
	// path is the folder that holds the cascade binary, and data the server's.
	path, data string
	url, token string
	stopServer func()
}

func setUp(ctx context.Context) (*stage, error) {
	fmt.Println("Starting a throwaway Kubernetes control plane...")
	box, err := sandbox.Start(ctx, sandbox.Options{NoPostgres: true})
	if err != nil {
		return nil, err
	}
	s := &stage{box: box, path: filepath.Join(box.Dir(), "bin"), data: filepath.Join(box.Dir(), "data"), stopServer: func() {}}
	if err := s.serve(ctx); err != nil {
		s.tearDown()
		return nil, err
	}
	return s, nil
}

func (s *stage) tearDown() {
	s.stopServer()
	s.box.Stop()
}

func (s *stage) binary() string { return filepath.Join(s.path, "cascade") }

func (s *stage) serve(ctx context.Context) error {
	fmt.Println("Building and starting Cascade...")
	if _, err := output(exec.CommandContext(ctx, "go", "build", "-o", s.binary(), "github.com/cascade/cascade/cmd/cascade")); err != nil {
		return err
	}
	address, err := s.box.ReserveAddress()
	if err != nil {
		return err
	}
	s.url = "http://" + address
	if s.token, err = output(s.command(ctx, s.binary(), "token", "--user", "demo", "--group", deletion.GroupAuditors)); err != nil {
		return err
	}
	server, err := client.New(client.Config{Server: s.url, Token: s.token, RetryFor: -1})
	if err != nil {
		return err
	}
	reviews, err := s.box.ReserveAddress()
	if err != nil {
		return err
	}
	args := []string{"serve", "--listen", address, "--admission-listen", reviews, "--kubeconfig", s.box.Kubeconfig(), "--data-dir", s.data}
	stop, err := s.box.StartGuest(ctx, s.binary(), args, func(ctx context.Context) error {
		clusters, err := server.Clusters(ctx)
		if err == nil && !clusters[0].Index.Synced {
			return errors.New("it has not read the cluster yet")
		}
		return err
	})
	if err != nil {
		return err
	}
	s.stopServer = stop
	return s.installWebhook(ctx, server, "https://"+reviews)
}

// installWebhook returns once the cluster shows Cascade every deletion.
func (s *stage) installWebhook(ctx context.Context, server *client.Client, url string) error {
	manifest, err := output(s.command(ctx, s.binary(), "admission", "manifest", "--url", url))
	if err == nil {
		err = s.apply(ctx, []byte(manifest))
	}
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(ctx context.Context) (bool, error) {
		gaps, err := client.Collect(server.AuditCoverage(ctx, deletion.Filter{Since: time.Now()}))
		return len(gaps) == 0, err
	})
}

func (s *stage) apply(ctx context.Context, manifest []byte) error {
	apply := s.command(ctx, s.box.Bin("kubectl"), "apply", "--filename", "-")
	apply.Stdin = bytes.NewReader(manifest)
	_, err := output(apply)
	return err
}

// command keeps the user's own settings out, so that it can reach nothing but the sandbox.
func (s *stage) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "CASCADE_") }),
		"KUBECONFIG="+s.box.Kubeconfig(), "KUBECACHEDIR="+filepath.Join(s.box.Dir(), "cache"),
		"CASCADE_SERVER="+s.url, "CASCADE_TOKEN="+s.token, "CASCADE_DATA_DIR="+s.data)
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return strings.TrimSpace(string(out)), nil
}

func (s *stage) installShop(ctx context.Context) error {
	if err := s.apply(ctx, shop); err != nil {
		return err
	}
	return s.awaitShop(ctx)
}

// awaitShop returns once the shop's controllers have made all that they will.
func (s *stage) awaitShop(ctx context.Context) error {
	cluster, err := kubernetes.NewForConfig(s.box.Config())
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(ctx context.Context) (bool, error) {
		pods, err := cluster.CoreV1().Pods("shop").List(ctx, metav1.ListOptions{})
		if err != nil || len(pods.Items) < shopPods {
			return false, err
		}
		if _, err := cluster.CoreV1().Endpoints("shop").Get(ctx, "web", metav1.GetOptions{}); err != nil {
			return false, nil
		}
		made, err := cluster.DiscoveryV1().EndpointSlices("shop").List(ctx, metav1.ListOptions{})
		return err == nil && len(made.Items) > 0, err
	})
	if err != nil {
		return fmt.Errorf("wait for the shop to start: %w", err)
	}
	return nil
}
