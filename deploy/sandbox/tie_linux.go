package sandbox

import (
	"os/exec"
	"syscall"
)

// startTied starts a command that gets the signal when this process dies. The kernel sees to it, so there is no watch.
func startTied(cmd *exec.Cmd, signal syscall.Signal) (*deathWatch, error) {
	cmd.SysProcAttr.Pdeathsig = signal
	return nil, cmd.Start()
}
