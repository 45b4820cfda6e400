package sandbox

import (
	"context"
	"syscall"
)

// Dir returns the sandbox's folder, which is removed with it however this process ends.
func (s *Sandbox) Dir() string { return s.dir }

// ReserveAddress returns a free address on loopback that no other sandbox will take.
func (s *Sandbox) ReserveAddress() (string, error) {
	port, err := s.ports.reserve()
	return loopback(port), err
}

// StartGuest runs another server beside the sandbox's own, and returns once ready does not fail. It sees none of this
// process's environment but PATH. It ends with stop, or with this process however that ends.
func (s *Sandbox) StartGuest(ctx context.Context, program string, args []string, ready func(context.Context) error) (stop func(), err error) {
	guest := &server{program: program, args: args, dir: s.dir, signal: syscall.SIGKILL, ready: ready}
	if err := guest.start(ctx); err != nil {
		guest.stop()
		return nil, err
	}
	return guest.stop, nil
}
