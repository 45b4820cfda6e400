package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
)

func (s *Sandbox) createPostgres(ctx context.Context, opts Options) (err error) {
	if s.postgresPort, err = s.ports.reserve(); err != nil {
		return err
	}
	s.postgresPassword = rand.Text()
	home, passwordFile, data := s.path("postgres"), s.path("postgres", "password"), s.path("postgres", "data")
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(passwordFile, []byte(s.postgresPassword), 0o600); err != nil {
		return err
	}
	var owner *account
	if os.Geteuid() == 0 { // Postgres refuses to run as root.
		if owner, err = s.giveToNobody(home, passwordFile); err != nil {
			return err
		}
	}

	initdb := exec.CommandContext(ctx, s.Bin("initdb"), "--pgdata", data, "--username", "cascade", "--pwfile", passwordFile,
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	initdb.Dir, initdb.SysProcAttr = home, processAttributes(owner)
	if out, err := initdb.CombinedOutput(); err != nil {
		if owner != nil && errors.Is(err, os.ErrPermission) {
			return fmt.Errorf("the user nobody, who runs Postgres for root, must be able to reach %s and %s: %w", s.bin, s.dir, err)
		}
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}

	s.postgres = &server{
		program: s.Bin("postgres"),
		args: []string{
			"-D", data, "-h", "127.0.0.1", "-p", strconv.Itoa(s.postgresPort), "-c", "unix_socket_directories=",
			"-c", "max_connections=600", "-c", "fsync=" + strconv.FormatBool(opts.DurablePostgres),
		},
		dir:    home,
		user:   owner,
		signal: syscall.SIGINT, // A fast shutdown, which also ends its children and frees its shared memory.
		ready:  func(ctx context.Context) error { return s.execSQL(ctx, "SELECT 1") },
	}
	return s.postgres.start(ctx)
}

// giveToNobody hands files in the sandbox's folder to the user nobody, and lets that user reach them.
func (s *Sandbox) giveToNobody(paths ...string) (*account, error) {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := os.Chown(path, uid, gid); err != nil {
			return nil, err
		}
	}
	// Everything else in the folder is private; macOS numbers nobody -2, which has to wrap.
	return &account{uid: uint32(uid), gid: uint32(gid)}, os.Chmod(s.dir, 0o711)
}

// NewDatabase creates an empty database and returns its postgres:// URL, for a superuser.
func (s *Sandbox) NewDatabase(ctx context.Context) (string, error) {
	if s.postgresPort == 0 {
		return "", errors.New("the sandbox was started with NoPostgres")
	}
	name := "cascade_" + strings.ToLower(rand.Text()[:12])
	if err := s.execSQL(ctx, "CREATE DATABASE "+name); err != nil {
		return "", fmt.Errorf("create a database: %w", err)
	}
	return s.databaseURL(name), nil
}

func (s *Sandbox) databaseURL(name string) string {
	return fmt.Sprintf("postgres://cascade:%s@127.0.0.1:%d/%s?sslmode=disable", s.postgresPassword, s.postgresPort, name)
}

func (s *Sandbox) execSQL(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, s.databaseURL("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
