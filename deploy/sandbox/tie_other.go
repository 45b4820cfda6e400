//go:build !linux

package sandbox

import (
	"os/exec"
	"strconv"
	"syscall"
)

// startTied starts a command that gets the signal when this process dies.
func startTied(cmd *exec.Cmd, signal syscall.Signal) (*deathWatch, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watch, err := onDeath(`kill "-$1" "$2"`, strconv.Itoa(int(signal)), strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return watch, err
}
