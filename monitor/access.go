package monitor

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// protect has browsers keep a reply from other sites, and run no text as code.
func protect(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
}

// admit reports whether r may see data. If not, it has told the client why.
func (m *Monitor) admit(w http.ResponseWriter, r *http.Request) bool {
	status, reason := http.StatusForbidden, ""
	switch {
	case fromAnotherSite(r):
		reason = "a page of another site may only link to the dashboard"
	case m.config.Allow != nil:
		if !m.config.Allow(r) {
			reason = "not allowed"
		}
	case m.config.Password != "":
		if !hasPassword(r, m.config.Password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="fastrq", charset="UTF-8"`)
			status, reason = http.StatusUnauthorized, "this needs the password"
		}
	case !fromThisMachine(r):
		reason = "without a password, only this machine is served, and not through a proxy"
	case !namesThisMachine(r.Host):
		reason = "without a password, the address must be localhost or a loopback IP address"
	}
	if reason != "" {
		http.Error(w, reason, status)
	}
	return reason == ""
}

// fromAnotherSite reports whether a browser says that a foreign page made the
// request. Such a page could not read the reply, but it could time it.
func fromAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	link := r.Header.Get("Sec-Fetch-Dest") == "document" && (r.URL.Path == "" || strings.HasSuffix(r.URL.Path, "/"))
	return (site == "cross-site" || site == "same-site") && !link
}

func hasPassword(r *http.Request, password string) bool {
	_, given, ok := r.BasicAuth()
	if !ok {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given, ok = token, strings.EqualFold(scheme, "Bearer")
	}
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(password))
	return ok && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func fromThisMachine(r *http.Request) bool {
	for _, header := range []string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"} {
		if r.Header.Get(header) != "" {
			return false
		}
	}
	if _, ok := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr); ok {
		return true
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().IsLoopback()
}

// namesThisMachine stops DNS rebinding, in which a page's own name comes to stand
// for 127.0.0.1. The browser then sends that name.
func namesThisMachine(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	addr, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && addr.IsLoopback()
}
