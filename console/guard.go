package console

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// safetyHeaders go with every reply.
var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// guarded puts the checks that every request must pass in front of a handler.
func (s *Server) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.serving.RLock()
		defer s.serving.RUnlock()
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		if err := cmp.Or(context.Cause(s.lifetime), s.checkEncrypted(r), s.checkHost(r)); err != nil {
			failed(err).ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) checkEncrypted(r *http.Request) error {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	if s.options.Certificate == nil || overTLS(r) || peer.Addr().IsLoopback() {
		return nil
	}
	return withStatus(http.StatusForbidden, types.Errorf(types.InvalidAuthorization, "this server requires TLS").WithHint("Use https://."))
}

// checkHost refuses a name that someone else's DNS may have pointed here. An address cannot be pointed anywhere.
func (s *Server) checkHost(r *http.Request) error {
	name := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
	_, notAddress := netip.ParseAddr(name)
	same := func(allowed string) bool { return strings.EqualFold(strings.TrimSuffix(allowed, "."), name) }
	if notAddress == nil || same("localhost") || slices.ContainsFunc(s.options.Hosts, same) {
		return nil
	}
	if c := s.options.Certificate; c != nil && c.Leaf != nil && c.Leaf.VerifyHostname(name) == nil {
		return nil
	}
	return withStatus(http.StatusMisdirectedRequest, types.Errorf(types.InvalidAuthorization, `this server does not answer to the name "%s"`, name).
		WithHint("Start it with --http-host and that name."))
}

// checkOrigin refuses what a browser sends for another site's page. That includes GET, which may set the engine to work.
func checkOrigin(r *http.Request) error {
	switch site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin"); site {
	case "same-origin", "none":
		return nil
	case "": // Browsers send it only over TLS and to their own machine.
		from := cmp.Or(origin, r.Referer())
		if page, err := url.Parse(from); from == "" || err == nil && strings.EqualFold(page.Host, r.Host) {
			return nil
		}
	}
	return types.Errorf(types.InsufficientPrivilege, "requests from another site's pages are refused")
}
