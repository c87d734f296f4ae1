// Package redistest starts real servers and tools for tests.
package redistest

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// Program returns the path of a program. If it is not on PATH the test is skipped,
// or fails if FASTRQ_CI is set.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
	case os.Getenv("FASTRQ_CI") != "":
		tb.Fatalf("CI must have %s: %v", name, err)
	default:
		tb.Skipf("needs %s on PATH", name)
	}
	return path
}

// FreePort returns a port of 127.0.0.1 that was free a moment ago.
func FreePort(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// A Server is a running redis-server or valkey-server.
type Server struct {
	Addr string
	cmd  *exec.Cmd
}

// Start runs program on loopback, with nothing saved, until the test ends.
func Start(tb testing.TB, program string, args ...string) *Server {
	tb.Helper()
	port := FreePort(tb)
	args = append(args, "--port", port, "--bind", "127.0.0.1", "--dir", tb.TempDir(), "--save", "")
	s := &Server{net.JoinHostPort("127.0.0.1", port), exec.Command(Program(tb, program), args...)}
	if err := s.cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Kill)
	for deadline := time.Now().Add(20 * time.Second); !s.answers(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("%s does not answer at %s", program, s.Addr)
		}
	}
	return s
}

func (s *Server) answers() bool {
	conn, err := net.Dial("tcp", s.Addr)
	if err != nil {
		return false
	}
	defer conn.Close()
	if _, err := conn.Write([]byte("PING\r\n")); err != nil {
		return false
	}
	_, err = bufio.NewReader(conn).ReadString('\n')
	return err == nil
}

// Kill ends the server as kill -9 does. It may be called again.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // it may be gone already
	_ = s.cmd.Wait()
}
