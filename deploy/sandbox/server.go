package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = 5 * time.Minute
	stopTimeout  = time.Minute
	pollInterval = 100 * time.Millisecond
)

// account is a user to run a program as.
type account struct{ uid, gid uint32 }

// server is a program that can be stopped and started again.
type server struct {
	name    string // Of its log, if not the program's.
	program string
	args    []string
	flags   []string // They follow args, and may differ from one start to the next.
	env     []string
	dir     string   // Its working folder, which also takes its log.
	user    *account // Nil for the present user.
	signal  syscall.Signal
	// It is ready once ready does not fail or, if that is nil, once it has logged greeting.
	ready    func(context.Context) error
	greeting string

	mu       sync.Mutex
	process  *os.Process
	exited   chan struct{}
	logStart int64 // Where the present process's part of the log begins.
}

// start runs the program, unless it is running, and waits until it is ready.
func (s *server) start(ctx context.Context) error {
	if s == nil {
		return errors.New("the sandbox's options leave this server out")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process == nil {
		if err := s.spawn(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := s.check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			s.process = nil
			return fmt.Errorf("%s exited; its log ends:\n%s", s.program, s.logTail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready (%w): %w; its log ends:\n%s", s.program, ctx.Err(), err, s.logTail())
		case <-time.After(pollInterval):
		}
	}
}

func (s *server) check(ctx context.Context) error {
	if s.ready != nil {
		return s.ready(ctx)
	}
	log, err := os.ReadFile(s.logPath())
	if err == nil && !bytes.Contains(log[s.logStart:], []byte(s.greeting)) {
		return fmt.Errorf("it has not logged %q", s.greeting)
	}
	return err
}

func (s *server) spawn() error {
	log, err := os.OpenFile(s.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	if s.logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	cmd := exec.Command(s.program, slices.Concat(s.args, s.flags)...) // It outlives the context of its start.
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	// The user's own ETCD_*, PG* and proxy settings must not reach it.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GOGC=" + os.Getenv("GOGC")}, s.env...)
	cmd.SysProcAttr = processAttributes(s.user)

	started, exited := make(chan error), make(chan struct{})
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, so that thread is kept until the exit.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		watch, err := startTied(cmd, s.signal)
		started <- err
		if err == nil {
			_ = cmd.Wait() // The log says why it ended.
			watch.cancel()
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, exited
	return nil
}

// stop ends the program, if it runs, and waits for that.
func (s *server) stop() {
	if s == nil {
		panic("the sandbox has no such server of its own")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process == nil {
		return
	}
	_ = s.process.Signal(s.signal) // It may have exited by itself.
	select {
	case <-s.exited:
	case <-time.After(stopTimeout):
		_ = s.process.Kill()
		<-s.exited
	}
	s.process = nil
}

func (s *server) logPath() string {
	return filepath.Join(s.dir, cmp.Or(s.name, filepath.Base(s.program))+".log")
}

func (s *server) logTail() string {
	log, err := os.ReadFile(s.logPath())
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-2000):])
}
