package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/fastrq/fastrq-embedded/server"
)

// network is the flags that say where and how to listen.
type network struct {
	Listen  []string `env:"FASTRQ_LISTEN" default:"127.0.0.1:6379" placeholder:"ADDR" help:"HOST:PORT or unix:PATH, by default ${default}. Repeat it for several."`
	HTTP    string   `env:"FASTRQ_HTTP" placeholder:"ADDR" help:"Serve the dashboard, /metrics and /healthz at HOST:PORT or unix:PATH."`
	TLSCert string   `env:"FASTRQ_TLS_CERT" placeholder:"FILE" help:"Use TLS on the TCP addresses, with this PEM certificate chain."`
	TLSKey  string   `env:"FASTRQ_TLS_KEY" placeholder:"FILE" help:"The certificate's PEM private key."`
}

// listeners are where a server accepts connections.
type listeners struct {
	resp []net.Listener
	http net.Listener // nil if not asked for
}

// listen opens all of the addresses or none.
func (n network) listen(config server.Config) (l listeners, err error) {
	if len(n.Listen) == 0 {
		return l, errors.New("--listen has no address")
	}
	secure, err := n.tlsConfig()
	if err != nil {
		return l, err
	}
	for _, address := range n.Listen {
		listener, err := listenAt(address, config, secure)
		if err != nil {
			l.close()
			return l, fmt.Errorf("--listen: %w", err)
		}
		l.resp = append(l.resp, listener)
	}
	if n.HTTP != "" {
		listener, err := listenAt(n.HTTP, config, secure)
		if err != nil {
			l.close()
			return l, fmt.Errorf("--http: %w", err)
		}
		l.http = listener
	}
	return l, nil
}

// tlsConfig returns nil if TLS was not asked for.
func (n network) tlsConfig() (*tls.Config, error) {
	switch {
	case n.TLSCert == "" && n.TLSKey == "":
		return nil, nil
	case n.TLSCert == "" || n.TLSKey == "":
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(n.TLSCert, n.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("loading the TLS certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

func listenAt(address string, config server.Config, secure *tls.Config) (net.Listener, error) {
	if path, ok := strings.CutPrefix(address, "unix:"); ok && path != "" {
		return listenUnix(path)
	}
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
		return nil, fmt.Errorf("want HOST:PORT or unix:PATH, not %q", address)
	}
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if err := config.CheckAddr(addr); err != nil {
		return nil, fmt.Errorf("%w: set FASTRQ_PASSWORD or use --password-file", err)
	}
	family := "tcp"
	if addr.IP.To4() != nil {
		family = "tcp4" // or 0.0.0.0 would open IPv6 too
	}
	listener, err := net.Listen(family, addr.String())
	if err != nil || secure == nil {
		return listener, err
	}
	return tls.NewListener(listener, secure), nil
}

// listenUnix makes a socket for this user alone. It takes the place of one that a
// killed server has left behind.
func listenUnix(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		conn, err := net.Dial("unix", path)
		if err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // if this fails, so does Listen
		}
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

func (l listeners) close() {
	for _, listener := range l.resp {
		_ = listener.Close() // the server may have closed it already
	}
	if l.http != nil {
		_ = l.http.Close()
	}
}
