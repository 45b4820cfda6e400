package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Go runs the go command in one of the modules below this package's folder, and returns what it prints. It works only
// from inside a checkout.
func Go(ctx context.Context, module string, args ...string) (string, error) {
	here, err := goIn(ctx, "", "list", "-f", "{{.Dir}}", "github.com/cascade/cascade/deploy/sandbox")
	if err != nil {
		return "", err
	}
	return goIn(ctx, filepath.Join(here, module), args...)
}

func goIn(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
