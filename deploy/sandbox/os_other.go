//go:build !unix

package sandbox

import (
	"context"
	"errors"
	"os"
	"syscall"
)

func processAttributes(*account) *syscall.SysProcAttr { return nil }

func lockFile(context.Context, string) (*os.File, error) {
	return nil, errors.New("the sandbox needs Linux or macOS; on Windows use WSL")
}
