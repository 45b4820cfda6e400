package main

import (
	"context"
	"fmt"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"

	"github.com/cascade/cascade/deploy/sandbox"
)

// The server impersonates this caller, whose rights come from a binding like anyone's.
const user, group = "bench", "benchmarkers"

// bench is one run.
type bench struct {
	options
	dir     string
	version string
	table   table

	stage    stage
	box      *sandbox.Sandbox
	client   kubernetes.Interface
	metadata metadata.Interface
	database string
	server   *server
	// objects counts what the fill has made, and namespaces those that were named by number.
	objects, namespaces int
	// backlog is set while the collector may still be working through objects that are gone.
	backlog bool

	// baseline is the time of a preview in the small cluster.
	baseline time.Duration
	// smallDeletion is the time of a cluster-scoped deletion there, and largePreview that of a preview in the large one.
	smallDeletion, largePreview time.Duration
}

// prepare brings the sandbox to a stage, with a server that has indexed it and a collector that is idle.
func (b *bench) prepare(ctx context.Context, want stage) error {
	if b.box == nil || b.stage == fastCollector && want != fastCollector {
		b.stop()
		if err := b.start(ctx, want == fastCollector); err != nil {
			return err
		}
		b.stage = min(want, small)
	}
	for b.stage < want {
		// A new server follows, so that its memory is that of this cluster and not of the rows before.
		b.server.stop()
		b.server, b.stage = nil, b.stage+1
		fill := b.fillLarge
		if b.stage == huge {
			fill = b.fillHuge
		}
		if err := fill(ctx); err != nil {
			return err
		}
	}
	if b.server == nil {
		var err error
		if b.server, err = b.startServer(ctx); err != nil {
			return err
		}
	}
	return b.quietCollector(ctx)
}

func (b *bench) start(ctx context.Context, fast bool) (err error) {
	progress("starting a sandbox")
	if b.box, err = sandbox.Start(ctx, sandbox.Options{DurablePostgres: true, DefaultCollectorRate: !fast, CurrentEtcd: !b.oldEtcd}); err != nil {
		return err
	}
	cfg := b.box.Config()
	cfg.ContentType = runtime.ContentTypeProtobuf
	// The sandbox has already made a client from these settings.
	b.client, b.metadata = kubernetes.NewForConfigOrDie(cfg), metadata.NewForConfigOrDie(cfg)
	version, err := b.client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	b.version = version.GitVersion
	if b.database, err = b.box.NewDatabase(ctx); err != nil {
		return err
	}
	if _, err := b.client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: group},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: group}},
	}, metav1.CreateOptions{}); err != nil {
		return err
	}
	return b.fillSmall(ctx)
}

func (b *bench) stop() {
	b.server.stop()
	if b.box != nil {
		b.box.Stop()
	}
	b.server, b.box, b.objects, b.backlog = nil, nil, 0, false
}

// quietCollector empties the collector's queue. After a cascade that someone else carried out, it still looks up
// every dependent at its own slow rate, which would hold up the next row. A restart is much quicker than waiting.
func (b *bench) quietCollector(ctx context.Context) error {
	if !b.backlog {
		return nil
	}
	b.backlog = false
	b.box.StopControllers()
	if err := b.box.StartControllers(ctx); err != nil {
		return err
	}
	return pause(ctx, 2*time.Second) // The other controllers start too.
}

func until(ctx context.Context, what string, condition wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 5*time.Minute, true, condition); err != nil {
		return fmt.Errorf("wait for %s: %w", what, err)
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
