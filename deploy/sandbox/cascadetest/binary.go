// Package cascadetest runs the real cascade binary against a sandbox and calls it as a portal would. Every response is
// checked against the OpenAPI document, and every helper fails the test on an error.
package cascadetest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

// Binary builds cascade once for the package, with the race detector if the tests have it, and returns its path.
// CASCADE_TEST_BINARY names one to use instead, such as a release build.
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
	args := []string{"build", "-ldflags=-w", "-o", path}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	args = append(args, "github.com/cascade/cascade/cmd/cascade")
	if out, err := exec.CommandContext(context.Background(), "go", args...).CombinedOutput(); err != nil {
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
