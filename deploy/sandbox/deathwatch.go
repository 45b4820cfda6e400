package sandbox

import (
	"io"
	"os/exec"
)

// deathWatch is a shell that waits on a pipe from this process. The pipe closes however this process ends.
type deathWatch struct {
	cmd  *exec.Cmd
	pipe io.Closer
}

// onDeath arranges for a shell script to run if this process ends before cancel.
func onDeath(script string, args ...string) (*deathWatch, error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", "read -r _; " + script, "sh"}, args...)...)
	cmd.SysProcAttr = processAttributes(nil)
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &deathWatch{cmd: cmd, pipe: pipe}, nil
}

func (w *deathWatch) cancel() {
	if w == nil {
		return
	}
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
	_ = w.pipe.Close()
}
