package cascadetest

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

// Options shape a server. The zero value has a Postgres database and a data folder of its own.
type Options struct {
	// Database is a URL. SQLite uses the data folder instead.
	Database string
	SQLite   bool
	DataDir  string
	// Kubeconfig defaults to the sandbox's.
	Kubeconfig string
	// Admission serves reviews, on an address of the server's own. InstallWebhook has the cluster send them.
	Admission bool
	// Flags are added to cascade serve.
	Flags []string
	// Binary defaults to a build of this tree.
	Binary string
	// Race makes that default the build with the race detector, where make test has made one. It is several times
	// slower, so a test of sheer size sets Binary.
	Race bool
}

// Server is one cascade serve process.
type Server struct {
	// Options are filled in, so passing them to Start again makes a replica.
	Options
	// URL stays the same over a restart.
	URL string
	// AdmissionAddress does too.
	AdmissionAddress string
	Env              *sandboxtest.Env

	log    lockedBuffer
	cmd    *exec.Cmd
	exited chan struct{}
}

var servingAt = regexp.MustCompile(`msg=serving url=(\S+)`)

// Start runs a server until the test ends, and returns once it listens.
func Start(t testing.TB, env *sandboxtest.Env, options Options) *Server {
	t.Helper()
	if options.Database == "" && !options.SQLite {
		options.Database = env.Database(t)
	}
	if options.DataDir == "" {
		options.DataDir = t.TempDir()
	}
	if options.Kubeconfig == "" {
		options.Kubeconfig = env.Kubeconfig()
	}
	if options.Binary == "" && options.Race {
		options.Binary = os.Getenv("CASCADE_TEST_RACE_BINARY")
	}
	if options.Binary == "" {
		options.Binary = Binary(t)
	}
	s := &Server{Options: options, Env: env}
	if options.Admission {
		var err error
		s.AdmissionAddress, err = env.ReserveAddress()
		check(t, err)
	}
	t.Cleanup(func() {
		s.Kill()
		log := s.Log()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			t.Errorf("the server raced or panicked:\n%s", log)
		} else if t.Failed() {
			t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-3000):])
		}
	})
	s.Restart(t)
	return s
}

// Restart starts the process again after Stop or Kill.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	listen := "127.0.0.1:0"
	if _, address, restarted := strings.Cut(s.URL, "//"); restarted {
		listen = address
	}
	args := append([]string{
		"serve", "--listen", listen, "--kubeconfig", s.Kubeconfig, "--database", s.Database, "--data-dir", s.DataDir,
	}, s.Flags...)
	if s.Admission {
		args = append(args, "--admission-listen", s.AdmissionAddress)
	}
	cmd, exited, logged := exec.CommandContext(context.Background(), s.Binary, args...), make(chan struct{}), len(s.Log())
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.DataDir, &s.log, &s.log
	check(t, cmd.Start())
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	sandboxtest.Eventually(t, "the server to listen", func() bool {
		select {
		case <-exited:
			t.Fatalf("the server exited:\n%s", s.Log()[logged:])
		default:
		}
		match := servingAt.FindStringSubmatch(s.Log()[logged:])
		if match != nil && s.URL == "" {
			s.URL = match[1]
		}
		return match != nil
	})
}

// PID is the id of the process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Signal sends a signal to the process.
func (s *Server) Signal(t testing.TB, signal os.Signal) {
	t.Helper()
	check(t, s.cmd.Process.Signal(signal))
}

// Stop sends SIGTERM and expects a clean exit.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	s.Signal(t, syscall.SIGTERM)
	s.AwaitExit(t)
}

// AwaitExit expects the clean exit of a server that has been sent SIGTERM.
func (s *Server) AwaitExit(t testing.TB) {
	t.Helper()
	<-s.exited
	if !s.cmd.ProcessState.Success() {
		t.Fatalf("after SIGTERM: %s", s.cmd.ProcessState)
	}
}

// Kill ends the process at once, as a crash would.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill()
		<-s.exited
	}
}

// Log returns all that the server has written.
func (s *Server) Log() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.buffer.String()
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}
