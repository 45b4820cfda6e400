package restores

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store/storetest"
)

// BenchmarkMemory reports a new server's peak resident memory over each piece of work on ConfigMaps of 900 kB.
func BenchmarkMemory(b *testing.B) {
	for _, objects := range []int{100, 300} {
		b.Run(fmt.Sprint(objects*9/10, "MB"), func(b *testing.B) {
			env := sandboxtest.Shared(b)
			server := cascadetest.Start(b, env, cascadetest.Options{})
			admin := server.Admin(b)
			as := func(caller cascadetest.Caller) *client.Client {
				return storetest.Must(client.New(client.Config{Server: server.URL, Token: caller.Token, RetryFor: time.Hour}))
			}
			measure := func(name string, work func()) {
				server.Stop(b)
				server.Restart(b)
				admin.Preview(b, cascadetest.Targets(env.ConfigMap(b, env.Namespace(b), "warm")))
				work()
				b.ReportMetric(peakMiB(server.PID()), "MiB/"+name)
			}
			restore := func(c *client.Client, id string, dryRun bool) {
				if r, err := c.Restore(b.Context(), id, deletion.RestoreRequest{DryRun: dryRun}); err != nil {
					b.Error(err)
				} else if r.Summary.Restored != objects+1 {
					b.Errorf("got %+v", r.Summary)
				}
			}
			for b.Loop() {
				owner := env.ConfigMap(b, env.Namespace(b), "owner")
				for i := range objects {
					env.ConfigMap(b, owner.GetNamespace(), fmt.Sprint("large-", i), sandboxtest.OwnedBy(owner, false), filled)
				}
				var id string
				measure("idle", func() {})
				measure("delete", func() {
					id = storetest.Must(as(admin).WaitDone(b.Context(), admin.Begin(b, cascadetest.Targets(owner)).ID)).ID
				})
				if objects == 100 {
					measure("8-dry-runs", func() {
						var callers sync.WaitGroup
						for range 8 {
							c := as(server.Admin(b, deletion.GroupAuditors))
							callers.Go(func() { restore(c, id, true) })
						}
						callers.Wait()
					})
				} else {
					measure("restore", func() { restore(as(admin), id, false) })
				}
			}
		})
	}
}

func filled(configMap *unstructured.Unstructured) {
	random := make([]byte, 675_000)
	rand.Read(random)
	configMap.Object["data"] = map[string]any{"random": base64.StdEncoding.EncodeToString(random)}
}

func peakMiB(pid int) float64 {
	_, rest, _ := strings.Cut(string(storetest.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "VmHWM:")
	var kib float64
	storetest.Must(fmt.Sscan(rest, &kib))
	return kib / 1024
}
