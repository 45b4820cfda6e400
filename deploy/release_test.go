package deploy_test

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

const module = "github.com/cascade/cascade"

// Both ways start from a repository that holds what a commit of this tree would. They build with the same flags, so
// the second finds the libraries compiled.
func TestAReleasedBinaryDoesTheMainJobOutsideTheCheckout(t *testing.T) {
	sandboxtest.SkipIfQuick(t)
	t.Parallel()
	const version = "v0.0.1-test"
	run := func(t *testing.T, dir string, env []string, name string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		return output(t, cmd)
	}
	repository := t.TempDir()
	git := []string{
		"GIT_DIR=" + repository, "GIT_WORK_TREE=.", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
	}
	run(t, repository, nil, "git", "init", "--bare")
	run(t, "..", git, "git", "add", "--all")
	run(t, "..", git, "git", "commit", "--message", "Release")
	run(t, "..", git, "git", "tag", version)

	t.Run("go install", func(t *testing.T) {
		dir := t.TempDir()
		modules, own := run(t, dir, nil, "go", "env", "GOMODCACHE"), t.TempDir()
		downloads := filepath.Join(modules, "cache", "download")
		linkAllBut(t, modules, own, path.Dir(module))
		run(t, dir, []string{
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
			// A module cache of its own keeps this version out of the user's, which serves the libraries.
			"GOMODCACHE=" + own, "GOPROXY=file://" + downloads, "GONOPROXY=" + module, "GOSUMDB=off",
			"GOBIN=" + dir, "CGO_ENABLED=0",
		}, "go", "install", "-trimpath", "-modcacherw", module+"/cmd/cascade@"+version)
		mainJobWith(t, filepath.Join(dir, "cascade"), version)
	})
	t.Run("make dist", func(t *testing.T) {
		clone, dir := t.TempDir(), t.TempDir()
		run(t, clone, nil, "git", "clone", repository, ".")
		run(t, clone, nil, "make", "dist", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		name := strings.Join([]string{"cascade", version, runtime.GOOS, runtime.GOARCH}, "_")
		run(t, dir, nil, "tar", "-xzf", filepath.Join(clone, "dist", name+".tar.gz"))
		check(t, os.RemoveAll(clone))
		mainJobWith(t, filepath.Join(dir, name, "cascade"), version)
	})
}

// linkAllBut spares a module cache the unpacking of every library, by links to another's. It shares nothing under owner.
func linkAllBut(t *testing.T, from, to, owner string) {
	apart := []string{path.Dir(owner), "cache", "cache/download", "cache/download/" + path.Dir(owner)}
	check(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || !entry.IsDir():
			return err
		case path.Base(name) == path.Base(owner) || name == "cache/vcs":
		case slices.Contains(apart, name):
			return os.Mkdir(filepath.Join(to, name), 0o700)
		default:
			err = os.Symlink(filepath.Join(from, name), filepath.Join(to, name))
		}
		return cmp.Or(err, fs.SkipDir)
	}))
}

func mainJobWith(t *testing.T, binary, version string) {
	if got := output(t, exec.CommandContext(t.Context(), binary, "version")); !strings.Contains(got, version) {
		t.Errorf("the version is %s", got)
	}
	env := sandboxtest.Shared(t)
	ns := env.Namespace(t)
	owner := env.ConfigMap(t, ns, "owner")
	dependent := env.ConfigMap(t, ns, "dependent", sandboxtest.OwnedBy(owner, true))
	admin := cascadetest.Start(t, env, cascadetest.Options{Binary: binary, SQLite: true}).Admin(t)
	d := admin.Execute(t, admin.Preview(t, cascadetest.Targets(owner)).ID)
	if d.Results.Summary != (deletion.ResultSummary{Total: 2, Deleted: 2}) || env.Get(t, owner) != nil || env.Get(t, dependent) != nil {
		t.Errorf("the deletion ended with %+v", d.Results)
	}
}
