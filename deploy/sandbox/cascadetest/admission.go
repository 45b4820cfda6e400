package cascadetest

import (
	"net/http"
	"os/exec"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

// InstallWebhook applies what cascade admission manifest prints for an address, and waits until reviews arrive. The
// cluster must be the test's own.
func (s *Server) InstallWebhook(t testing.TB, address string) *unstructured.Unstructured {
	t.Helper()
	manifest, err := exec.CommandContext(t.Context(), s.Binary, "admission", "manifest", "--url", "https://"+address, "--data-dir", s.DataDir).Output()
	check(t, err)
	applied, auditor := time.Now(), s.User(t, deletion.GroupAuditors)
	config := s.Env.Apply(t, "", string(manifest))[0]
	sandboxtest.Eventually(t, "the server to find the configuration", func() bool {
		gaps := auditor.AwaitCoverage(t)
		return gaps[len(gaps)-1].Until.After(applied)
	})
	return config
}

// Gaps returns every gap in coverage. The caller is an auditor.
func (c Caller) Gaps(t testing.TB) []deletion.Gap {
	t.Helper()
	return Decode[deletion.Page[deletion.Gap]](t, c.Do(t, http.MethodGet, "/v1/audit/coverage?limit=1000", nil), http.StatusOK).Items
}

// AwaitCoverage waits until no gap is open, and returns all of them.
func (c Caller) AwaitCoverage(t testing.TB) (gaps []deletion.Gap) {
	t.Helper()
	sandboxtest.Eventually(t, "every gap in coverage to close", func() bool {
		gaps = c.Gaps(t)
		return !slices.ContainsFunc(gaps, func(gap deletion.Gap) bool { return gap.Until == nil })
	})
	return gaps
}
