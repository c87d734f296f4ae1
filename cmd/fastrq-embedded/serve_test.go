//go:build unix

package main

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

const freePort = "--listen=127.0.0.1:0"

// A daemon is a serve process.
type daemon struct {
	*exec.Cmd
	log     *bufio.Reader
	address string // the first that it listens on
}

func startServer(t *testing.T, args ...string) *daemon {
	t.Helper()
	return startDaemon(t, process(t, append([]string{"serve", "--log=json"}, args...)...))
}

func startDaemon(t *testing.T, cmd *exec.Cmd) *daemon {
	t.Helper()
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	d := &daemon{Cmd: cmd, log: bufio.NewReader(stderr)}
	d.address = d.nextAddress(t)
	return d
}

func (d *daemon) nextAddress(t *testing.T) string {
	t.Helper()
	var entry struct{ Address string }
	for entry.Address == "" {
		if line, _ := d.log.ReadBytes('\n'); json.Unmarshal(line, &entry) != nil {
			t.Fatalf("the server did not start: %s", line)
		}
	}
	return entry.Address
}

// wait checks how the process ends, with -1 for a signal, and the rest of its log.
func (d *daemon) wait(t *testing.T, status int, logged string) {
	t.Helper()
	log, err := io.ReadAll(d.log)
	check(t, err)
	if _ = d.Wait(); d.ProcessState.ExitCode() != status || !strings.Contains(string(log), logged) {
		t.Fatalf("%v, with the log %s; want status %d and %q", d.ProcessState, log, status, logged)
	}
}

func (d *daemon) stop(t *testing.T, signal os.Signal) {
	t.Helper()
	check(t, d.Process.Signal(signal))
	if signal == os.Kill {
		d.wait(t, -1, "")
	} else {
		d.wait(t, 0, `"msg":"stopped"`)
	}
}

// A client sends inline commands.
type client struct {
	net.Conn
	t       *testing.T
	replies *bufio.Reader
}

func newClient(t *testing.T, conn net.Conn) *client {
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return &client{conn, t, bufio.NewReader(conn)}
}

func dial(t *testing.T, network, address string) *client {
	t.Helper()
	conn, err := net.Dial(network, address)
	check(t, err)
	return newClient(t, conn)
}

// do sends commands, and checks how the next line of the replies starts.
func (c *client) do(commands, want string) {
	c.t.Helper()
	_, err := io.WriteString(c, commands+"\r\n")
	check(c.t, err)
	c.expect(want)
}

func (c *client) expect(want string) {
	c.t.Helper()
	if got, err := c.replies.ReadString('\n'); !strings.HasPrefix(got, want) {
		c.t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	check(t, os.WriteFile(name, []byte(text), 0o600))
}

func TestServeKeepsWhatItAcknowledged(t *testing.T) {
	for signal, sync := range map[os.Signal]string{os.Kill: "always", syscall.SIGTERM: "1h", os.Interrupt: "1h"} {
		t.Run(signal.String(), func(t *testing.T) {
			useTempDir(t)
			t.Setenv("FASTRQ_SYNC", sync)
			step{line: "push q a"}.verify(t)
			server := startServer(t, freePort)
			dial(t, "tcp", server.address).do("RPUSH q b c", ":3")
			step{line: "pop q", status: exitFailure, err: "in use"}.verify(t)
			server.stop(t, signal)
			step{line: "pop --all q", out: "a\nb\nc\n"}.verify(t)
		})
	}
}

func TestShutdownAnswersABlockedClient(t *testing.T) {
	dir := useTempDir(t)
	server := startServer(t, freePort, "--memory")
	c := dial(t, "tcp", server.address)
	c.do("PING\r\nBLPOP q 0", "+PONG")
	server.stop(t, syscall.SIGTERM)
	c.expect("*-1")
	if _, err := os.Stat(dir); err == nil {
		t.Error("--memory created the directory")
	}
}

func TestServeExitsWhenStorageFails(t *testing.T) {
	useTempDir(t)
	cmd := process(t, "serve", "--log=json", freePort)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 2048 && exec "$0" "$@"`}, cmd.Args...)
	server := startDaemon(t, cmd)
	c := dial(t, "tcp", server.address)
	c.do("RPUSH q kept", ":1")
	const size = 4 << 20 // over the limit on a file
	c.do(fmt.Sprintf("*3\r\n$5\r\nRPUSH\r\n$1\r\nq\r\n$%d\r\n%s", size, strings.Repeat("x", size)), "-")
	server.wait(t, exitFailure, "storage failed")
	step{line: "pop --all q", out: "kept\n"}.verify(t)
}

func TestServeLimits(t *testing.T) {
	useTempDir(t)
	for _, storage := range []string{"--memory", "--list-cache=1MiB"} {
		server := startServer(t, freePort, storage, "--max-memory=1KiB", "--max-clients=1")
		c := dial(t, "tcp", server.address)
		c.do("ZADD p 1 "+strings.Repeat("x", 2000), ":1")
		c.do("ZADD p 2 more", "-OOM")
		dial(t, "tcp", server.address).expect("-ERR max number of clients")
	}
}

func TestServePassword(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("FASTRQ_PASSWORD", "from-env")
	writeFile(t, "password", "\ufefffrom-file\r\n\r\n")
	for password, flag := range map[string]string{"from-env": "--password-file=", "from-file": "--password-file=password"} {
		c := dial(t, "tcp", startServer(t, freePort, "--memory", flag).address)
		c.do("LLEN q", "-NOAUTH")
		c.do("AUTH "+password, "+OK")
		c.do("LLEN q", ":0")
	}
}

func TestServeHTTP(t *testing.T) {
	t.Setenv("FASTRQ_PASSWORD", "secret")
	t.Setenv("FASTRQ_HTTP", "127.0.0.1:0")
	server := startServer(t, freePort, "--memory")
	web := server.nextAddress(t)
	dial(t, "tcp", server.address).do("AUTH secret", "+OK")
	for url, want := range map[string]string{
		"http://" + web + "/healthz":         "ok",
		"http://" + web + "/metrics":         "needs the password",
		"http://:secret@" + web + "/metrics": "\nfastrq_clients 1\n",
		"http://:secret@" + web:              "<title>fastrq</title>",
	} {
		reply, err := http.Get(url)
		check(t, err)
		body, err := io.ReadAll(reply.Body)
		if reply.Body.Close(); err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s: got %q, %v; want %q", url, body, err, want)
		}
	}
	server.stop(t, syscall.SIGTERM)
}

func TestServeTLSBesideAUnixSocket(t *testing.T) {
	t.Chdir(t.TempDir())
	roots := writeCertificate(t, "cert.pem", "key.pem")
	server := startServer(t, "--memory", freePort, "--listen=unix:sock", "--tls-cert=cert.pem", "--tls-key=key.pem")
	conn, err := tls.Dial("tcp", server.address, &tls.Config{RootCAs: roots})
	check(t, err)
	newClient(t, conn).do("RPUSH q a", ":1")
	dial(t, "unix", "sock").do("LLEN q", ":1")
}

func writeCertificate(t *testing.T, certFile, keyFile string) *x509.CertPool {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	check(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	writeFile(t, certFile, string(certPEM))
	writeFile(t, keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	return roots
}

func TestServeReplacesOnlyADeadSocket(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("FASTRQ_MEMORY", "true")
	t.Setenv("FASTRQ_LISTEN", "unix:sock")
	startServer(t).stop(t, os.Kill)
	server := startServer(t)
	step{line: "serve", status: exitFailure, err: "address already in use"}.verify(t)
	dial(t, "unix", "sock").do("PING", "+PONG")
	if info, err := os.Stat("sock"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %+v, %v; want it private", info, err)
	}
	server.stop(t, syscall.SIGTERM)

	writeFile(t, "sock", "a file, now that the socket is gone")
	step{line: "serve", status: exitFailure, err: "address already in use"}.verify(t)
}

func TestServeRefuses(t *testing.T) {
	dir := useTempDir(t)
	t.Chdir(t.TempDir())
	t.Setenv("FASTRQ_LISTEN", "127.0.0.1:0")
	writeFile(t, "empty", "\n")
	for _, s := range []step{
		{line: "serve --listen 0.0.0.0:0", status: exitFailure, err: "needs a password"},
		{line: "serve --listen unix:sock --listen :0", status: exitFailure, err: "needs a password"},
		{line: "serve --listen unix:sock --http :0", status: exitFailure, err: "--http: "},
		{line: "serve --listen 7000", status: exitFailure, err: "HOST:PORT or unix:PATH"},
		{line: "serve --listen=", status: exitFailure, err: "--listen"},
		{line: "serve --password-file empty", status: exitFailure, err: "want one line, not 0"},
		{line: "serve --password-file missing", status: exitFailure, err: "no such file"},
		{line: "serve --tls-key empty", status: exitFailure, err: "needs both"},
		{line: "serve --tls-cert empty --tls-key empty", status: exitFailure, err: "PEM"},
		{line: "serve --sync 0s", status: exitUsage, err: "want 'always' or an interval"},
		{line: "serve --max-clients 0", status: exitUsage, err: "at least 1"},
		{line: "serve --memory --dir d", status: exitUsage, err: "--memory can't"},
		{line: "serve --memory --sync always", status: exitUsage, err: "--memory can't"},
	} {
		s.verify(t)
	}
	t.Setenv("FASTRQ_MEMORY", "true")
	step{line: "serve", status: exitUsage, err: "--memory can't"}.verify(t)
	t.Setenv("FASTRQ_DIR", "")
	t.Setenv("FASTRQ_SYNC", "always")
	step{line: "serve --listen unix:missing/sock", status: exitUsage, err: "--memory can't"}.verify(t)
	for _, name := range []string{dir, "sock"} {
		if _, err := os.Lstat(name); err == nil {
			t.Errorf("%s was left behind", name)
		}
	}
}
