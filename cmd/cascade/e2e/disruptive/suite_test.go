package disruptive

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/deletion"
)

// resumeWithin is how soon work must go on after a kill.
const resumeWithin = 90 * time.Second

// fault is one way to harm a deletion. It starts the workload itself, and leaves every server running.
type fault struct {
	name string
	// weight is its share of a long run. Those that take long have less.
	weight int
	inject func(*suite, *testing.T, *workload)
}

var faults = []fault{
	{"kill while sending", 4, (*suite).killWhileSending},
	{"kill at any moment", 3, (*suite).killAtAnyMoment},
	{"lost reply", 4, (*suite).loseReplies},
	{"429s", 3, (*suite).throttle},
	{"closed watches", 3, (*suite).closeWatches},
	{"Postgres restart", 2, (*suite).restartPostgres},
	{"pause", 1, (*suite).pause},
	{"API server restart", 1, (*suite).restartAPIServer},
}

// suite is two replicas on one database. The seed fixes which faults come and where; their timing is the machine's.
type suite struct {
	replicas [2]world
	portals  [2]*client.Client
	random   *rand.Rand
}

// CASCADE_TEST_FAULTS sets the number of faults, and CASCADE_TEST_SEED the seed. Each kind comes once, and then kinds
// are drawn at random. A fault does not wait for the deletion before it to recover, so most meet several.
func TestDeletionsSurviveFaults(t *testing.T) {
	count, seed := setting(t, "CASCADE_TEST_FAULTS", len(faults)), setting(t, "CASCADE_TEST_SEED", 1)
	var flags []string
	if count <= len(faults) { // A long run shows how soon work resumes by default.
		flags = []string{"--lease=5s"}
	}
	first := newWorld(t, flags...)
	s := &suite{replicas: [2]world{first, first.replica(t)}, random: rand.New(rand.NewPCG(uint64(seed), 0))}
	for i, replica := range s.replicas {
		s.portals[i] = newClient(t, replica.admin)
	}
	var drawn []fault
	for _, f := range faults {
		drawn = append(drawn, slices.Repeat([]fault{f}, f.weight)...)
	}

	workloads, names, tally := make([]*workload, count), make([]string, count), map[string]int{}
	for i := range workloads {
		f := drawn[s.random.IntN(len(drawn))]
		if i < len(faults) {
			f = faults[i]
		}
		policy := []metav1.DeletionPropagation{background, foreground, orphan}[s.random.IntN(3)]
		names[i] = fmt.Sprintf("seed %d, fault %d, %s, %s", seed, i, f.name, policy)
		t.Log(names[i])
		workloads[i] = first.newWorkload(t, fmt.Sprint(first.ns, "-", i), policy)
		f.inject(s, t, workloads[i])
		tally[f.name]++
	}

	var slowest time.Duration
	for i, l := range workloads {
		<-l.done
		t.Run(names[i], func(t *testing.T) { s.verify(t, l) })
		slowest = max(slowest, l.resumedAfter())
	}
	t.Logf("%d faults: %v; work resumed at most %s after a kill", count, tally, slowest.Round(time.Millisecond))

	verify := exec.CommandContext(t.Context(), cascadetest.Binary(t),
		"audit", "verify", "--database", first.server.Database, "--data-dir", first.server.DataDir)
	out, err := verify.CombinedOutput()
	t.Logf("cascade audit verify: %s", out)
	check(t, err)
}

func setting(t *testing.T, name string, otherwise int) int {
	t.Helper()
	value, err := strconv.ParseUint(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise)), 10, 31)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return int(value)
}

func (s *suite) verify(t *testing.T, l *workload) {
	check(t, l.err)
	l.verifyHistory(t)
	l.verifyCluster(t)
	l.verifyWrites(t, slices.Concat(s.replicas[0].proxy.written(l.owns), s.replicas[1].proxy.written(l.owns)))
	recorded, err := client.Collect(s.portals[0].List(t.Context(), deletion.Filter{Namespace: l.ns}))
	check(t, err)
	equal(t, "its records", deletion.Each(recorded, func(d deletion.Deletion) string { return d.ID }), []string{l.id})
	if took := l.resumedAfter(); took > resumeWithin {
		t.Errorf("work resumed %s after the kill", took)
	}
}

func (s *suite) begin(t *testing.T, l *workload) { l.start(t.Context(), s.portals[s.random.IntN(2)]) }

// midway starts the workload and lets some of its writes through. It returns the replica that is sending the next,
// which is held back, with all that follow it, until resume is called.
func (s *suite) midway(t *testing.T, l *workload) (sender world, resume func()) {
	t.Helper()
	var sent atomic.Int64
	free := s.random.Int64N(workloadTargets)
	var gates [2]*gate
	for i, replica := range s.replicas {
		gates[i] = replica.proxy.gate(t, func(c call) bool { return l.owns(c) && sent.Add(1) > free })
	}
	s.begin(t, l)
	at := -1
	eventually(t, "a write to reach the gate", func() bool {
		select {
		case <-l.done:
			t.Fatalf("the deletion ended before its fault: %v", l.err)
		default:
		}
		at = slices.IndexFunc(gates[:], (*gate).reached)
		return at >= 0
	})
	gates[1-at].open()
	return s.replicas[at], gates[at].open
}

func kill(t *testing.T, victim world, l *workload) {
	t.Helper()
	victim.server.Kill()
	l.killedAt = time.Now()
	victim.server.Restart(t)
}

// killWhileSending has the dead process's last requests arrive after it.
func (s *suite) killWhileSending(t *testing.T, l *workload) {
	sender, resume := s.midway(t, l)
	kill(t, sender, l)
	resume()
}

// killAtAnyMoment may hit planning, recording, waiting or concluding, on either replica.
func (s *suite) killAtAnyMoment(t *testing.T, l *workload) {
	s.begin(t, l)
	s.dawdle(600 * time.Millisecond)
	kill(t, s.replicas[s.random.IntN(2)], l)
}

func (s *suite) dawdle(atMost time.Duration) {
	time.Sleep(time.Duration(s.random.Int64N(int64(atMost))))
}

// pause freezes a worker until the other replica has done its job, and new objects have taken the names. It then
// wakes with requests in flight and more to send.
func (s *suite) pause(t *testing.T, l *workload) {
	sender, resume := s.midway(t, l)
	sender.server.Signal(t, syscall.SIGSTOP)
	awake := s.replicas[0]
	if awake.server == sender.server {
		awake = s.replicas[1]
	}
	rescued := func(c call) bool { return l.owns(c) && c.accepted() }
	eventually(t, "the other replica to take over", func() bool { return len(awake.proxy.written(rescued)) > 0 })
	var successors []object
	for _, target := range l.request.Targets[4 : workloadTargets-1] {
		eventually(t, target.Name+" to be gone", func() bool {
			_, err := l.Client.CoreV1().ConfigMaps(l.ns).Get(t.Context(), target.Name, metav1.GetOptions{})
			return apierrors.IsNotFound(err)
		})
		successors = append(successors, l.ConfigMap(t, l.ns, target.Name))
	}
	l.bystanders = append(l.bystanders, successors...)
	sender.server.Signal(t, syscall.SIGCONT)
	resume()
}

func (s *suite) restartPostgres(t *testing.T, l *workload) {
	_, resume := s.midway(t, l)
	l.StopPostgres()
	resume()
	s.dawdle(2 * time.Second)
	check(t, l.StartPostgres(t.Context()))
}

func (s *suite) restartAPIServer(t *testing.T, l *workload) {
	_, resume := s.midway(t, l)
	resume()
	s.dawdle(20 * time.Millisecond)
	l.StopAPIServer()
	check(t, l.StartAPIServer(t.Context()))
}

func (s *suite) closeWatches(t *testing.T, l *workload) {
	_, resume := s.midway(t, l)
	for _, replica := range s.replicas {
		eventually(t, "a watch to cut", func() bool { return replica.proxy.cutWatches() > 0 })
	}
	resume()
}

// throttle refuses two in three of the next requests of any sort.
func (s *suite) throttle(t *testing.T, l *workload) {
	sender, resume := s.midway(t, l)
	var seen atomic.Int64
	spell := 50 + s.random.Int64N(250)
	sender.proxy.apply(t, treat(func(call) bool { n := seen.Add(1); return n <= spell && n%3 != 0 }, throttle))
	resume()
}

func (s *suite) loseReplies(t *testing.T, l *workload) {
	var seen atomic.Int64
	every := 1 + s.random.Int64N(workloadTargets)
	for _, replica := range s.replicas {
		replica.proxy.apply(t, treat(func(c call) bool { return l.owns(c) && seen.Add(1)%every == 0 }, loseReply))
	}
	s.begin(t, l)
	eventually(t, "a reply to be lost", func() bool { return seen.Load() >= every })
}
