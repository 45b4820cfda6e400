package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/service/deletion"
)

// identityWait bounds the wait for a context's cluster, and for a server that has only just started.
const identityWait = 10 * time.Second

// match finds the server's cluster that a context reaches. Names and addresses differ from one machine to the next, so
// it goes by the UID of kube-system, and never guesses.
func (p *place) match(ctx context.Context, server *client.Client, contextName string) (name string, uid types.UID, err error) {
	clusters, err := server.Clusters(ctx)
	if err != nil {
		return "", "", err
	}
	refuse := func(cause error) error {
		return fmt.Errorf("%w\nChoose one of the server's clusters with --cluster: %s", cause, namesOf(clusters))
	}
	if contextName == "" {
		return "", "", refuse(errors.New("the kubeconfig is missing or has no current context, so it does not say which cluster you mean"))
	}
	if uid, err = p.identify(ctx); err != nil {
		return "", "", refuse(fmt.Errorf("cannot tell which cluster the context %q is: %w", contextName, err))
	}
	for deadline := time.Now().Add(identityWait); mayYetHave(clusters, uid) && time.Now().Before(deadline); {
		time.Sleep(identityWait / 50)
		if clusters, err = server.Clusters(ctx); err != nil {
			return "", "", err
		}
	}
	if name, err = choose(clusters, contextName, uid); err != nil {
		return "", "", refuse(err)
	}
	return name, uid, nil
}

// identify reads the identity of the kubeconfig's cluster, in one request and with the person's own rights.
func (p *place) identify(ctx context.Context) (types.UID, error) {
	named, err := p.config()
	if err != nil {
		return "", err
	}
	named.Config.Timeout = identityWait
	api, err := metadata.NewForConfig(named.Config)
	if err != nil {
		return "", err
	}
	system, err := api.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		return "", errors.New("you may not get its namespace kube-system, by whose UID a cluster is known")
	case err != nil:
		return "", err
	case system.UID == "":
		return "", errors.New("its namespace kube-system has no UID")
	}
	return system.UID, nil
}

// mayYetHave reports whether no cluster has a UID, while one that is still being read may turn out to.
func mayYetHave(clusters []deletion.ClusterInfo, uid types.UID) bool {
	return !slices.ContainsFunc(clusters, func(c deletion.ClusterInfo) bool { return c.UID == uid }) &&
		slices.ContainsFunc(clusters, func(c deletion.ClusterInfo) bool { return c.UID == "" && !c.Index.Synced })
}

func choose(clusters []deletion.ClusterInfo, contextName string, uid types.UID) (string, error) {
	var same, unknown []deletion.ClusterInfo
	for _, c := range clusters {
		switch c.UID {
		case uid:
			same = append(same, c)
		case "":
			unknown = append(unknown, c)
		}
	}
	switch {
	case len(same) == 1:
		return same[0].Name, nil
	case len(same) > 1:
		// A cluster that was made from another's backup has its UIDs.
		return "", fmt.Errorf("the context %q could be any of %s, whose kube-system has the same UID", contextName, namesOf(same))
	case len(unknown) > 0:
		return "", fmt.Errorf("cannot tell which cluster the context %q is: the server has not read kube-system in %s", contextName, namesOf(unknown))
	}
	return "", fmt.Errorf("the context %q reaches a cluster that this server does not have", contextName)
}

func namesOf(clusters []deletion.ClusterInfo) string {
	return strings.Join(deletion.Each(clusters, func(c deletion.ClusterInfo) string { return c.Name }), ", ")
}

// holds checks a plan's cluster, since a name can come to mean another between two calls.
func (at location) holds(planned *deletion.Deletion) error {
	if at.clusterUID != "" && planned.ClusterUID != at.clusterUID {
		return fmt.Errorf("the server's cluster %q is no longer the one that your context reaches: try again, or choose with --cluster", planned.Cluster)
	}
	return nil
}
