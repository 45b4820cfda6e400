package cascadetest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/keys"
)

// Caller calls a server with one token.
type Caller struct {
	URL, User, Token string
	Header           http.Header
}

// User returns a caller with a name of its own and no rights in the cluster.
func (s *Server) User(t testing.TB, groups ...string) Caller {
	t.Helper()
	secrets, err := keys.Load(s.DataDir)
	check(t, err)
	user := "user-" + strings.ToLower(rand.Text()[:8])
	token, err := auth.Issue(secrets.Token, user, groups, 12*time.Hour)
	check(t, err)
	return Caller{URL: s.URL, User: user, Token: token, Header: http.Header{}}
}

// Admin returns a caller who may do anything in the cluster.
func (s *Server) Admin(t testing.TB, groups ...string) Caller {
	t.Helper()
	caller := s.User(t, groups...)
	s.Env.Grant(t, caller.User, "", rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}})
	return caller
}

// Via returns the same caller on another replica.
func (c Caller) Via(replica *Server) Caller {
	c.URL = replica.URL
	return c
}

// With returns the same caller sending one more header.
func (c Caller) With(name, value string) Caller {
	c.Header = maps.Clone(c.Header)
	c.Header.Set(name, value)
	return c
}

// Response is an answer, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do sends a request. A string body goes as it is, nil as none, and anything else as JSON.
func (c Caller) Do(t testing.TB, method, path string, body any) Response {
	t.Helper()
	var sent []byte
	if text, ok := body.(string); ok {
		sent = []byte(text)
	} else if body != nil {
		var err error
		sent, err = json.Marshal(body)
		check(t, err)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, c.URL+path, bytes.NewReader(sent))
	check(t, err)
	maps.Copy(request.Header, c.Header)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	answer, err := http.DefaultClient.Do(request)
	check(t, err)
	defer func() { _ = answer.Body.Close() }()
	response := Response{Status: answer.StatusCode, Header: answer.Header}
	response.Body, err = io.ReadAll(answer.Body)
	check(t, err)
	if err := conforms(request, response); err != nil {
		t.Errorf("%s %s does not answer as the OpenAPI document says: %.1000s", method, path, err)
	}
	return response
}

// Decode expects a status and returns the body.
func Decode[T any](t testing.TB, response Response, status int) T {
	t.Helper()
	if response.Status != status {
		t.Fatalf("got %d, want %d: %.2000s", response.Status, status, response.Body)
	}
	var value T
	check(t, json.Unmarshal(response.Body, &value))
	return value
}

// Deletion expects a status and a Deletion.
func (r Response) Deletion(t testing.TB, status int) deletion.Deletion {
	t.Helper()
	return Decode[deletion.Deletion](t, r, status)
}

// Problem expects an error with this status and code.
func (r Response) Problem(t testing.TB, status int, code deletion.Code) deletion.Problem {
	t.Helper()
	problem := Decode[deletion.Problem](t, r, status)
	if got := r.Header.Get("Content-Type"); problem.Code != code || problem.Status != status || got != "application/problem+json" {
		t.Fatalf("got %s %s, want the code %s", got, r.Body, code)
	}
	return problem
}

// Submit posts a request.
func (c Caller) Submit(t testing.TB, request deletion.Request) Response {
	t.Helper()
	return c.Do(t, http.MethodPost, "/v1/deletions", request)
}

// Act posts an action, such as execute.
func (c Caller) Act(t testing.TB, id, action string, body any) Response {
	t.Helper()
	return c.Do(t, http.MethodPost, "/v1/deletions/"+id+"/"+action, body)
}

// Get reads a deletion.
func (c Caller) Get(t testing.TB, id string) deletion.Deletion {
	t.Helper()
	return c.Do(t, http.MethodGet, "/v1/deletions/"+id, nil).Deletion(t, http.StatusOK)
}

// Preview saves a plan that is read live, so that it holds all that the test has just made.
func (c Caller) Preview(t testing.TB, request deletion.Request) deletion.Deletion {
	t.Helper()
	request.DryRun, request.Consistency = true, deletion.Live
	return c.Submit(t, request).Deletion(t, http.StatusOK)
}

// Begin starts a deletion.
func (c Caller) Begin(t testing.TB, request deletion.Request) deletion.Deletion {
	t.Helper()
	return c.Submit(t, request).Deletion(t, http.StatusAccepted)
}

// Delete starts a deletion and waits until it has succeeded.
func (c Caller) Delete(t testing.TB, request deletion.Request) deletion.Deletion {
	t.Helper()
	return c.Await(t, c.Begin(t, request).ID, deletion.StateSucceeded)
}

// Execute runs a saved plan and waits until it has succeeded.
func (c Caller) Execute(t testing.TB, id string) deletion.Deletion {
	t.Helper()
	c.Act(t, id, "execute", nil).Deletion(t, http.StatusAccepted)
	return c.Await(t, id, deletion.StateSucceeded)
}

// Await waits until a deletion is in a state.
func (c Caller) Await(t testing.TB, id string, state deletion.State) deletion.Deletion {
	t.Helper()
	return c.Until(t, id, "the state "+string(state), func(d deletion.Deletion) bool { return d.State == state })
}

// Until waits until a deletion meets a condition, and fails at once if it ends without having met it.
func (c Caller) Until(t testing.TB, id, what string, condition func(deletion.Deletion) bool) deletion.Deletion {
	t.Helper()
	var last Response
	var record deletion.Deletion
	met := false
	defer func() {
		if !met {
			t.Logf("the deletion last read: %.6000s", last.Body)
		}
	}()
	sandboxtest.Eventually(t, what, func() bool {
		last = c.Do(t, http.MethodGet, "/v1/deletions/"+id, nil)
		record = last.Deletion(t, http.StatusOK)
		if met = condition(record); !met && record.Done {
			t.Fatalf("waited for %s, and the deletion ended as %s (%+v)", what, record.State, record.Error)
		}
		return met
	})
	return record
}

// Targets is the request that names these objects.
func Targets(objects ...*unstructured.Unstructured) deletion.Request {
	return deletion.Request{Targets: deletion.Each(objects, func(o *unstructured.Unstructured) deletion.Target {
		return deletion.Target{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
	})}
}
