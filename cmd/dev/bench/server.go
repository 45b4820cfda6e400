package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// server is a running `cascade serve`.
type server struct {
	url, pprof, token string
	http              *http.Client
	// synced is the time from its start until its index was healthy.
	synced time.Duration
	kill   context.CancelFunc
	exited chan struct{}
}

func (b *bench) startServer(ctx context.Context, flags ...string) (*server, error) {
	progress("starting the server")
	addresses, err := freeAddresses(2)
	if err != nil {
		return nil, err
	}
	data, logPath := filepath.Join(b.dir, "data"), filepath.Join(b.dir, "server.log")
	token, err := b.token(ctx, user)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	life, kill := context.WithCancel(ctx)
	s := &server{
		url: "http://" + addresses[0], pprof: addresses[1], token: token,
		http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}, kill: kill, exited: make(chan struct{}),
	}
	cmd := exec.CommandContext(life, b.binary, "serve", "--listen", addresses[0], "--pprof", s.pprof, "--rate-limit", "0",
		"--kubeconfig", b.box.Kubeconfig(), "--database", b.database, "--data-dir", data)
	cmd.Args = append(cmd.Args, flags...)
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, b.environment()
	start := time.Now()
	go func() {
		defer close(s.exited)
		defer kill()
		_ = cmd.Run() // The log says why it ended.
	}()

	err = until(life, "the server's index", func(ctx context.Context) (bool, error) {
		var clusters deletion.Page[deletion.ClusterInfo]
		err := s.call(ctx, http.MethodGet, "/v1/clusters", nil, &clusters)
		return err == nil && clusters.Items[0].Index.Healthy && clusters.Items[0].Index.Objects >= b.objects, nil
	})
	if err != nil {
		s.stop()
		text, _ := os.ReadFile(logPath)
		return nil, fmt.Errorf("%w; its log ends:\n%s", err, text[max(0, len(text)-2000):])
	}
	s.synced = time.Since(start)
	// For its first seconds an object is previewed live, and the server reads discovery for each preview.
	return s, pause(ctx, 4*time.Second)
}

func (b *bench) token(ctx context.Context, user string) (string, error) {
	token, err := b.command(ctx, b.binary, "token", "--user", user, "--group", group, "--data-dir", filepath.Join(b.dir, "data"))
	return strings.TrimSpace(token), err
}

func (s *server) stop() {
	if s != nil {
		s.kill()
		<-s.exited
	}
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// answer is what is checked of a Deletion.
type answer struct {
	ID      string
	State   deletion.State
	Results struct{ Summary deletion.ResultSummary }
}

// preview returns the time until the whole answer had arrived, and fails unless the plan deletes that many objects.
func (s *server) preview(ctx context.Context, target deletion.Target, objects int) (time.Duration, error) {
	return s.previewAll(ctx, []deletion.Target{target}, objects)
}

func (s *server) previewAll(ctx context.Context, targets []deletion.Target, objects int) (time.Duration, error) {
	start := time.Now()
	body, err := s.send(ctx, http.MethodPost, "/v1/deletions", &deletion.Request{Targets: targets, DryRun: true})
	took := time.Since(start)
	if err != nil {
		return 0, err
	}
	// Decoding every answer would take the cores from the server, so the summary is all that is read.
	if !bytes.Contains(body, fmt.Appendf(nil, `"summary":{"delete":%d,`, objects)) || !bytes.Contains(body, []byte(`"complete":true`)) {
		return 0, fmt.Errorf("the plan is not a complete one of %d objects: %.1000s", objects, body)
	}
	return took, nil
}

// delete returns once the deletion is recorded as done, and fails unless that many objects went.
func (s *server) delete(ctx context.Context, target deletion.Target, objects int) error {
	var got answer
	err := s.call(ctx, http.MethodPost, "/v1/deletions?wait=60s", &deletion.Request{Targets: []deletion.Target{target}, TimeoutSeconds: new(int64(900))}, &got)
	for err == nil && got.State == deletion.StateRunning {
		err = s.call(ctx, http.MethodGet, "/v1/deletions/"+got.ID+"?wait=60s", nil, &got)
	}
	if summary := got.Results.Summary; err == nil && (got.State != deletion.StateSucceeded || summary.Deleted+summary.AlreadyGone != objects) {
		return fmt.Errorf("a deletion of %d objects is %s with %+v", objects, got.State, summary)
	}
	return err
}

// resident returns the server's resident memory in MiB, as its metrics give it.
func (s *server) resident(ctx context.Context) (float64, error) {
	metrics, err := s.send(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return 0, err
	}
	_, value, _ := strings.Cut(string(metrics), "\nprocess_resident_memory_bytes ")
	value, _, _ = strings.Cut(value, "\n")
	size, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return 0, fmt.Errorf("read process_resident_memory_bytes: %w", err)
	}
	return size / (1 << 20), nil
}

func (s *server) call(ctx context.Context, method, path string, request *deletion.Request, into any) error {
	body, err := s.send(ctx, method, path, request)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

func (s *server) send(ctx context.Context, method, path string, request *deletion.Request) ([]byte, error) {
	var payload bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&payload).Encode(request); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, &payload)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.1000s", method, path, resp.Status, body)
	}
	return body, err
}
