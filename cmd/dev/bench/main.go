// Command bench measures the real server, through HTTP, on a real control plane with durable Postgres, and prints a
// Markdown table beside kubectl, kubectl-tree if that is on PATH, and the bare requests that the work needs.
//
// Run it from inside the repository, on a machine that does nothing else:
//
//	go run ./cmd/dev/bench                              # every row but against and million
//	go run ./cmd/dev/bench -rows selector,one           # some rows
//	go run ./cmd/dev/bench -rows against -against ./old # previews, by turns with another build
//	go run ./cmd/dev/bench -scale 0.01                  # a quick try; its ratios mean little
//	go run ./cmd/dev/bench -rows concurrent -keep       # then leave everything running, for profiling
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// stage is the cluster that a row needs.
type stage int

const (
	fastCollector stage = iota // 10,000 objects, and a collector that may send 500 requests a second
	small                      // 10,000 objects
	large                      // 100,000 objects
	huge                       // 1,000,000 objects, and no controllers
)

// row is one measurement. Rows run in this order, so that the cluster only grows.
type row struct {
	name    string
	stage   stage
	measure func(*bench, context.Context) error
}

var rows = []row{
	{"fast-collector", fastCollector, (*bench).cascadeAgainstFastCollector},
	{"admission", fastCollector, (*bench).admission},
	{"apps", fastCollector, (*bench).listApps},
	{"preview", small, (*bench).previewInSmallCluster},
	{"growth", small, (*bench).previewBaseline},
	{"one", small, (*bench).oneObject},
	{"singles", small, (*bench).manySingles},
	{"cluster-deletion", small, (*bench).clusterScopedDeletion},
	{"selector", small, (*bench).bySelector},
	{"cascade", small, (*bench).cascadeAgainstCollector},
	{"large-cascade", small, (*bench).largeCascade},
	{"memory", large, (*bench).memoryAtRest},
	{"growth", large, (*bench).previewInLargeCluster},
	{"cluster-scoped", large, (*bench).previewClusterScoped},
	{"cluster-deletion", large, (*bench).clusterScopedDeletion},
	{"one", large, (*bench).oneObjectInCrowd},
	{"concurrent", large, (*bench).concurrentPreviews},
	{"fairness", large, (*bench).fairness},
	{"selectors", large, (*bench).manySelectors},
	{"soak", large, (*bench).soak},
	{"against", large, (*bench).againstOtherBuild},
	{"million", large, (*bench).previewBeforeHuge},
	{"million", huge, (*bench).inHugeCluster},
}

type options struct {
	rows            []string
	scale           float64
	binary, against string
	keep, oldEtcd   bool
}

// n scales a full-size count.
func (o options) n(full int) int { return max(2, int(math.Round(float64(full)*o.scale))) }

func main() {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	opts, err := parseFlags(os.Args[1:])
	if err == nil {
		err = run(ctx, opts)
	}
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) (options, error) {
	var names []string
	for _, r := range rows {
		if !slices.Contains(names, r.name) {
			names = append(names, r.name)
		}
	}
	var opts options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	chosen := flags.String("rows", strings.Join(names[:len(names)-2], ","), "the rows to measure; against and million run only when they are named")
	flags.BoolVar(&opts.oldEtcd, "old-etcd", false, "use the packaged etcd 3.4 instead of building a current one")
	flags.Float64Var(&opts.scale, "scale", 1, "the factor for every count of objects and of repeats")
	flags.StringVar(&opts.binary, "cascade", "", "the binary to measure (default: build one from this checkout)")
	flags.StringVar(&opts.against, "against", "", "another binary, whose previews the row against compares with this one's")
	flags.BoolVar(&opts.keep, "keep", false, "leave the filled sandbox and the server running until Ctrl-C")
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	opts.rows = strings.Split(*chosen, ",")
	for _, name := range opts.rows {
		if !slices.Contains(names, name) {
			return opts, fmt.Errorf("-rows: %q is not one of %s", name, strings.Join(names, ", "))
		}
	}
	if slices.Contains(opts.rows, "against") != (opts.against != "") {
		return opts, errors.New("-against and the row against go together")
	}
	if flags.NArg() > 0 || !(opts.scale >= 0.01 && opts.scale <= 10) {
		return opts, errors.New("it takes only flags, and a -scale from 0.01 to 10")
	}
	return opts, nil
}

func run(ctx context.Context, opts options) error {
	dir, err := os.MkdirTemp("", "cascade-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if opts.binary == "" {
		progress("building the server")
		opts.binary = filepath.Join(dir, "cascade")
		build := exec.CommandContext(ctx, "go", "build", "-o", opts.binary, "github.com/cascade/cascade/cmd/cascade")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build the server: %w\n%s", err, out)
		}
	}

	b := &bench{options: opts, dir: dir}
	defer b.stop()
	err = b.measureRows(ctx)
	fmt.Printf("Kubernetes %s and Postgres on loopback, sharing %d cores (%s/%s) with the server and this program. Scale %g.\n\n%s",
		b.version, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, opts.scale, b.table)
	if opts.keep && b.server != nil {
		fmt.Fprintf(os.Stderr, "\nexport KUBECONFIG=%q CASCADE_SERVER=%s CASCADE_TOKEN=%s\nProfiles: http://%s/debug/pprof/\n"+
			"To preview: deploy/web in namespace %s. Ctrl-C stops everything.\n",
			b.box.Kubeconfig(), b.server.url, b.server.token, b.server.pprof, appNamespace)
		<-ctx.Done()
	}
	return err
}

// measureRows goes on after a row that fails, so that a long run still yields the others.
func (b *bench) measureRows(ctx context.Context) error {
	var failures error
	for _, r := range rows {
		if !slices.Contains(b.rows, r.name) {
			continue
		}
		if err := b.prepare(ctx, r.stage); err != nil {
			return errors.Join(failures, err)
		}
		progress("measuring %s", r.name)
		if err := r.measure(b, ctx); err != nil {
			progress("%s failed: %v", r.name, err)
			failures = errors.Join(failures, fmt.Errorf("%s: %w", r.name, err))
			b.table = append(b.table, line{work: r.name, ratios: []string{"**failed**"}})
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return failures
}

var began = time.Now()

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%7s  %s\n", time.Since(began).Round(time.Second), fmt.Sprintf(format, args...))
}
