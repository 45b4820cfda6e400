package admission

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

// job is one use of a tool, which deletes so many roots.
type job struct {
	roots int
	run   func(api *cascadetest.Server) error
}

// mix makes objects, and the jobs that delete them.
type mix struct {
	world
	random *rand.Rand
	users  []cascadetest.Caller
	chart  string
	made   int
	// rootOf names the owner of each dependent.
	rootOf map[string]string
	// contested are the roots that two people delete at once.
	contested map[string]bool
}

func (m *mix) next(t *testing.T) job {
	m.made++
	name, first := fmt.Sprint("object-", m.made), m.random.IntN(len(m.users))
	user, rival := m.users[first], m.users[(first+1)%len(m.users)]
	tool := m.random.IntN(100)
	if tool < 3 {
		must(t)(m.helm(t, user.User, "install", name, m.chart))
		return job{5, func(*cascadetest.Server) error { _, err := m.helm(t, user.User, "uninstall", name); return err }}
	}
	root := m.ConfigMap(t, m.ns, name)
	for i := range m.random.IntN(3) {
		m.rootOf[m.ConfigMap(t, m.ns, fmt.Sprint(name, "-child-", i), sandboxtest.OwnedBy(root, true)).GetName()] = name
	}
	policy := []metav1.DeletionPropagation{"Background", "Foreground"}[m.random.IntN(2)]
	send := func(as string, policy metav1.DeletionPropagation) error {
		err := m.clientOf(as).CoreV1().ConfigMaps(m.ns).Delete(t.Context(), name, metav1.DeleteOptions{PropagationPolicy: &policy})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	}
	m.contested[name] = tool >= 35 && tool < 40
	return job{1, func(api *cascadetest.Server) (err error) {
		switch {
		case tool < 15:
			_, err = m.kubectl(t, user.User, "delete", "configmap", name, "--wait=false", "--cascade="+strings.ToLower(string(policy)))
		case tool < 35:
			_, err = st.Must(client.New(client.Config{Server: api.URL, Token: user.Token})).Delete(t.Context(), cascadetest.Targets(root))
		case m.contested[name]:
			other := make(chan error)
			go func() { other <- send(rival.User, "Background") }()
			err = errors.Join(send(user.User, "Background"), <-other)
		default:
			err = send(user.User, policy)
		}
		return err
	}}
}

func TestEveryDeletionIsRecordedOnceOrLiesInAGap(t *testing.T) {
	t.Parallel()
	const phases, perPhase = 5, 200
	seed, _ := strconv.ParseUint(os.Getenv("CASCADE_TEST_SEED"), 10, 64)
	env := sandboxtest.New(t, sandbox.Options{AuditLog: true, SharePostgres: true, CurrentEtcd: true})
	first := cascadetest.Start(t, env, cascadetest.Options{Admission: true, Flags: []string{"--lease", "3s"}})
	replicas := []*cascadetest.Server{first, cascadetest.Start(t, env, first.Options)}
	front := newBalancer(t, replicas...)
	m := &mix{
		world:  world{Env: env, server: first, auditor: first.Admin(t, deletion.GroupAuditors), ns: env.Namespace(t)},
		random: rand.New(rand.NewPCG(seed, 14)), users: []cascadetest.Caller{first.Admin(t), first.Admin(t), first.Admin(t)},
		rootOf: map[string]string{}, contested: map[string]bool{},
		chart: chart(t, "{{ range until 4 }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ $.Release.Name }}-part-{{ . }} }\n{{ end }}"),
	}
	var jobs [phases][]job
	for phase := range jobs {
		for roots := 0; roots < perPhase; roots += jobs[phase][len(jobs[phase])-1].roots {
			jobs[phase] = append(jobs[phase], m.next(t))
		}
	}
	first.InstallWebhook(t, front.address)

	for phase, all := range jobs {
		victim, survivor, killAt := replicas[phase/2%2], replicas[1-phase/2%2], len(all)/2+m.random.IntN(len(all)/4)
		var group errgroup.Group
		group.SetLimit(4)
		for i, job := range all {
			if phase%2 == 1 && i == killAt {
				victim.Kill()
			}
			group.Go(func() error { return job.run(survivor) })
		}
		st.Check(t, group.Wait())
		if phase%2 == 1 {
			victim.Restart(t)
		}
		m.auditor.AwaitCoverage(t)
	}
	sandboxtest.Eventually(t, "every record to end", func() bool {
		return len(m.List(t, "v1", "ConfigMap", m.ns)) == 1 && len(list[deletion.Deletion](t, m.world, "/v1/deletions?state=Running")) == 0
	})
	m.compare(t, phases*perPhase)
	m.verify(t)
}

// event is what is read of a line of the API server's audit log.
type event struct {
	Verb             string
	ImpersonatedUser struct{ Username string }
	ObjectRef        struct{ Namespace, Name string }
	ResponseStatus   struct{ Code int }
	Received         time.Time `json:"requestReceivedTimestamp"`
	Answered         time.Time `json:"stageTimestamp"`
}

func (m *mix) compare(t *testing.T, least int) {
	truth := map[string]event{}
	for line := range bytes.Lines(st.Must(os.ReadFile(m.AuditLogPath()))) {
		var e event
		st.Check(t, json.Unmarshal(line, &e))
		if e.Verb == "delete" && e.ObjectRef.Namespace == m.ns && e.ResponseStatus.Code < 300 && m.rootOf[e.ObjectRef.Name] == "" {
			truth[e.ObjectRef.Name] = e
		}
	}
	roots := len(truth)
	for dependent, root := range m.rootOf {
		truth[dependent] = truth[root]
	}
	credited := map[string][]string{}
	auditor := st.Must(client.New(client.Config{Server: m.server.URL, Token: m.auditor.Token}))
	for _, row := range st.Must(client.Collect(auditor.AuditObjects(t.Context(), deletion.Filter{}))) {
		if row.Outcome == deletion.OutcomeDeleted && row.DeletedBy != deletion.SomeoneElse {
			credited[row.Object.Name] = append(credited[row.Object.Name], row.Requester.User)
		}
		if _, deleted := truth[row.Object.Name]; !deleted || row.Outcome.Unsettled() {
			t.Errorf("%s is recorded as %s", row.Object, row.Outcome)
		}
	}
	gaps := m.auditor.Gaps(t)
	var covered, unrecorded int
	for name, e := range truth {
		inGap := slices.ContainsFunc(gaps, func(gap deletion.Gap) bool { return gap.Within(deletion.Filter{Since: e.Received, Until: e.Answered}) })
		if !inGap {
			covered++
		}
		if inGap && credited[name] == nil {
			unrecorded++
			continue
		}
		// In a gap, a DELETE that was not seen can beat one that was by a moment.
		if inGap && m.contested[e.ObjectRef.Name] && len(credited[name]) == 1 {
			continue
		}
		equal(t, "who deleted "+name, credited[name], []string{e.ImpersonatedUser.Username})
	}
	t.Logf("%d deletions of %d objects: %d outside the %d gaps, %d unrecorded within them", roots, len(truth), covered, len(gaps), unrecorded)
	if roots < least || covered < len(truth)/4 {
		t.Error("too little was compared")
	}
}
