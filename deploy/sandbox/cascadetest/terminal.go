package cascadetest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

// Terminal is a command on a pseudo-terminal of its own.
type Terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	keys   *os.File
	screen lockedBuffer
	ended  chan struct{}
}

// OnTerminal starts a command as a person would, and kills it if it outlives the test.
func OnTerminal(t testing.TB, cmd *exec.Cmd) *Terminal {
	t.Helper()
	keys, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 120})
	check(t, err)
	terminal := &Terminal{t: t, cmd: cmd, keys: keys, ended: make(chan struct{})}
	go func() {
		defer close(terminal.ended)
		_, _ = io.Copy(&terminal.screen, keys) // It ends with an error when the command does.
		_ = cmd.Wait()                         // Exits checks the status.
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-terminal.ended
		_ = keys.Close()
		if t.Failed() {
			t.Logf("%s showed:\n%q", cmd, terminal.Shown())
		}
	})
	return terminal
}

// Shown returns all that the command has written.
func (m *Terminal) Shown() string {
	m.screen.mu.Lock()
	defer m.screen.mu.Unlock()
	return m.screen.buffer.String()
}

func (m *Terminal) hasEnded() bool {
	select {
	case <-m.ended:
		return true
	default:
		return false
	}
}

// Await waits until a text has been written.
func (m *Terminal) Await(text string) {
	m.t.Helper()
	sandboxtest.Eventually(m.t, text, func() bool { return m.hasEnded() || strings.Contains(m.Shown(), text) })
	if !strings.Contains(m.Shown(), text) {
		m.t.Fatalf("it ended without showing %q", text)
	}
}

// Answer waits for a text, and then types.
func (m *Terminal) Answer(text, keys string) {
	m.t.Helper()
	m.Await(text)
	_, err := m.keys.WriteString(keys)
	check(m.t, err)
}

// Exits waits for the command to end with a status, and returns all that it wrote.
func (m *Terminal) Exits(status int) string {
	m.t.Helper()
	sandboxtest.Eventually(m.t, "the command to end", m.hasEnded)
	if m.cmd.ProcessState.ExitCode() != status {
		m.t.Fatalf("got %s, want the status %d", m.cmd.ProcessState, status)
	}
	return m.Shown()
}
