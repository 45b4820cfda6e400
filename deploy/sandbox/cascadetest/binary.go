// Package cascadetest runs the real cascade binary against a sandbox and calls it as a portal would. Every response is
// checked against the OpenAPI document, and every helper fails the test on an error.
package cascadetest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

// Binary returns the path of cascade, which it builds once for the package. CASCADE_TEST_BINARY names one to use
// instead, such as a release build.
func Binary(t testing.TB) string {
	t.Helper()
	sandboxtest.SkipIfQuick(t)
	path, err := build()
	check(t, err)
	return path
}

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("CASCADE_TEST_BINARY"); path != "" {
		return path, nil
	}
	// Beside the test's own executable, it is removed along with it.
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), "cascade")
	cmd := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-w", "-o", path, "github.com/cascade/cascade/cmd/cascade")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build cascade: %w\n%s", err, out)
	}
	return path, nil
})

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
