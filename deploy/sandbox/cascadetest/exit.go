package cascadetest

import "testing"

// AwaitExit expects the clean exit of a server that has been sent SIGTERM.
func (s *Server) AwaitExit(t testing.TB) {
	t.Helper()
	<-s.exited
	if !s.cmd.ProcessState.Success() {
		t.Fatalf("after SIGTERM: %s", s.cmd.ProcessState)
	}
}
