// Package e2e tests the real binary through HTTP, on a real control plane and a real Postgres.
package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{AuditLog: true, ShareCluster: true, SharePostgres: true})
}

type object = *unstructured.Unstructured

const hold = sandboxtest.Hold

var (
	impatient   = cascadetest.Impatient
	resultOf    = cascadetest.ResultOf
	wantOutcome = cascadetest.WantOutcome
	warningOf   = cascadetest.WarningOf
)

// world is what most tests start from: a server, a fresh namespace, and a caller who may do anything.
type world struct {
	*sandboxtest.Env
	server *cascadetest.Server
	admin  cascadetest.Caller
	ns     string
}

// setup gives a test a server of its own on the shared cluster.
func setup(t *testing.T, flags ...string) world {
	t.Helper()
	t.Parallel()
	return setupOn(t, sandboxtest.Shared(t), cascadetest.Options{Flags: flags})
}

// setupAlone is for a test that breaks the cluster or the database. It has to itself what the options do not share.
func setupAlone(t *testing.T, options sandbox.Options) world {
	t.Helper()
	t.Parallel()
	return setupOn(t, sandboxtest.New(t, options), cascadetest.Options{})
}

func setupOn(t *testing.T, env *sandboxtest.Env, options cascadetest.Options) world {
	t.Helper()
	options.Race = true
	server := cascadetest.Start(t, env, options)
	return world{Env: env, server: server, admin: server.Admin(t), ns: env.Namespace(t)}
}

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// replica starts a second server on the same database.
func (w world) replica(t *testing.T) *cascadetest.Server {
	t.Helper()
	return cascadetest.Start(t, w.Env, w.server.Options)
}

// file writes a file for a flag to name.
func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// pages reads a list to its end. The path has a query.
func pages[T any](t *testing.T, c cascadetest.Caller, path, token string) (all []T) {
	t.Helper()
	for {
		page := cascadetest.Decode[deletion.Page[T]](t, c.Do(t, http.MethodGet, path+"&pageToken="+url.QueryEscape(token), nil), http.StatusOK)
		if all, token = append(all, page.Items...), page.NextPageToken; token == "" {
			return all
		}
	}
}

// list returns the ids of the deletions that match, read one to a page.
func list(t *testing.T, c cascadetest.Caller, query string) []string {
	t.Helper()
	return deletion.Each(pages[deletion.Deletion](t, c, "/v1/deletions?limit=1&"+query, ""), func(d deletion.Deletion) string { return d.ID })
}
