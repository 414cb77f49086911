//go:build real && linux

// Package postgres runs a real PostgreSQL for tests, on a temporary folder and a socket in it.
package postgres

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver
)

// Server is a running PostgreSQL, which ends with the test.
type Server struct {
	t         testing.TB
	bin, dir  string
	as        *syscall.Credential
	process   *exec.Cmd
	databases int
}

// Start runs Debian's PostgreSQL. It refuses to run as root, so under root it runs as its own user.
func Start(t testing.TB) *Server {
	t.Helper()
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(installed) == 0 {
		t.Fatal("PostgreSQL is not installed\nhint: .ci/run installs it")
	}
	s := &Server{t: t, bin: filepath.Dir(installed[len(installed)-1])}
	var err error
	s.dir, err = os.MkdirTemp("", "postgres") // t.TempDir is closed to other users, and too long for a socket
	s.must(err)
	t.Cleanup(func() { s.must(os.RemoveAll(s.dir)) })
	if os.Geteuid() == 0 {
		account, err := user.Lookup("postgres")
		s.must(err)
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		s.as = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		s.must(os.Chown(s.dir, uid, gid))
	}
	if out, err := s.command("initdb", "--no-sync", "--auth=trust", "--username=gate", "--encoding=UTF8", "--no-locale").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	t.Cleanup(s.Stop)
	s.Resume()
	return s
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PGDATA=" + filepath.Join(s.dir, "data")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.as}
	return cmd
}

// Resume starts a server that was stopped, and waits until it answers.
func (s *Server) Resume() {
	s.t.Helper()
	s.process = s.command("postgres", "-k", s.dir, "-c", "listen_addresses=", "-c", "fsync=off")
	s.must(s.process.Start())
	db := s.Open(s.dsn("postgres"))
	for deadline := time.Now().Add(time.Minute); db.Ping() != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.must(db.Ping())
		}
	}
}

// Stop drops every connection and ends the server.
func (s *Server) Stop() {
	_ = s.process.Process.Signal(syscall.SIGINT) // it may have been stopped already
	_ = s.process.Wait()
}

// Database makes an empty database and returns its connection string.
func (s *Server) Database() string {
	s.t.Helper()
	s.databases++
	name := fmt.Sprint("test", s.databases)
	_, err := s.Open(s.dsn("postgres")).Exec("CREATE DATABASE " + name)
	s.must(err)
	return s.dsn(name)
}

// Open connects to a database until the test ends.
func (s *Server) Open(dsn string) *sql.DB {
	db, err := sql.Open("pgx", dsn)
	s.must(err)
	s.t.Cleanup(func() { db.Close() })
	return db
}

func (s *Server) dsn(database string) string {
	return fmt.Sprintf("host=%s port=5432 user=gate dbname=%s", s.dir, database)
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
