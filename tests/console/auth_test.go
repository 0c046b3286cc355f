package console

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/console"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/tests/harness"
)

func (c *caller) signIn(user string) reply {
	c.site.t.Helper()
	return c.post(apiPath+"/session", `{"user": `+asJSON(user)+`, "password": `+asJSON(harness.Password)+`}`)
}

func TestLogins(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{Password: harness.Password})
	s.AddUsers("ann")
	stranger := s.as("")
	for _, route := range console.Routes() {
		if route.Public {
			continue
		}
		got := stranger.send(route.Method, regexp.MustCompile(`{\w+}`).ReplaceAllString(route.Path, "lake"), "").fails(401, "28000")
		if !strings.HasPrefix(got.header.Get("WWW-Authenticate"), "Basic ") {
			t.Errorf("%s has no challenge", got.asked)
		}
	}
	if got := stranger.get(lakePath+"/tables", "Sec-Fetch-Dest", "empty").is(401); got.header.Get("WWW-Authenticate") != "" {
		t.Error("a page's request would bring up the browser's dialog")
	}
	stranger.get(apiPath+"/session").is(200, "user", "<nil>", "password_required", "true")
	s.as("ann").get(apiPath+"/session").is(200, "user", "ann", "superuser", "false")

	s.Exec("CREATE DATABASE private", "REVOKE CONNECT ON DATABASE private FROM PUBLIC")
	s.as("ann").get(apiPath+"/databases").is(200, "items.*.name", "lake")
	s.as("ann").get(apiPath+"/databases/private/tables").fails(403, "42501")

	// Both ways in share the slowdown: the fifth failure waits 0.1 s.
	guesser, began := s.as("nobody"), time.Now()
	for range 4 {
		guesser.get(lakePath+"/tables").fails(401, "28P01")
	}
	if stranger.signIn("nobody").fails(401, "28P01"); time.Since(began) < 100*time.Millisecond {
		t.Error("failures are not slowed down")
	}
}

func TestWhatEndsACookie(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{Password: harness.Password})
	for _, change := range []string{
		"DROP ROLE ann", "DROP ROLE ann; CREATE USER ann PASSWORD 'open sesame'", "ALTER ROLE ann PASSWORD 'new'", "ALTER ROLE ann PASSWORD NULL",
		"ALTER ROLE ann NOLOGIN", "ALTER ROLE ann VALID UNTIL '2001-01-01'",
	} {
		s.Exec("DROP ROLE IF EXISTS ann")
		s.AddUsers("ann")
		c := s.as("")
		c.signIn("ann").is(200)
		s.Exec("ALTER ROLE ann CREATEDB")
		c.get(apiPath + "/databases").is(200)
		s.Exec(strings.Split(change, ";")...)
		if got := c.get(apiPath + "/databases"); got.status != 401 {
			t.Errorf("after %s: %s", change, got.body)
		}
	}
	c := s.as("")
	cookie, err := http.ParseSetCookie(c.signIn("dowser").is(200).header.Get("Set-Cookie"))
	if s.Check(err); !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure {
		t.Errorf("the cookie is %v", cookie)
	}
	copied := []string{"Cookie", cookie.Name + "=" + cookie.Value}
	s.as("").get(apiPath+"/databases", copied...).is(200)
	c.send("DELETE", apiPath+"/session", "").is(204)
	s.as("").get(apiPath+"/databases", copied...).fails(401, "28000")
}

func TestHostsOriginsAndHeaders(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{HTTP: server.HTTP{Hosts: []string{"Lake.example"}}})
	c := s.as("")
	c.get(apiPath+"/session").is(200, "user", "dowser", "superuser", "true", "password_required", "false")
	for host, status := range map[string]int{
		"localhost:1": 200, "[::1]:80": 200, "127.0.0.1": 200, "lake.EXAMPLE.:443": 200,
		"other.example": 421, "localhost.other.example": 421, "127.0.0.1.other.example:80": 421, "a.lake.example": 421,
	} {
		for _, path := range []string{"/", "/healthz", lakePath + "/tables"} {
			header := c.get(path, "Host", host).is(status).header
			policy := header.Get("Content-Security-Policy")
			if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") ||
				header.Get("X-Content-Type-Options") != "nosniff" {
				t.Errorf("%s has the headers %v", path, header)
			}
		}
	}
	for _, foreign := range [][]string{
		{"Origin", "http://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Referer", "http://other.example/page"},
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
	} {
		c.send("POST", lakePath+"/explain", `{"sql": "SELECT 1"}`, foreign...).fails(403, "42501")
		c.send("DELETE", apiPath+"/session", "", foreign...).fails(403, "42501")
		c.get(lakePath+"/advice", foreign...).fails(403, "42501")
		c.get("/", foreign...).is(200) // A link to the console works.
	}
	c.send("POST", lakePath+"/explain", `{"sql": "SELECT 1"}`, "Origin", s.url).is(200)
}

func TestRefusedSettings(t *testing.T) {
	t.Parallel()
	for want, cfg := range map[string]server.HTTP{
		"without a password": {Listen: "0.0.0.0:0"},
		"--http-host":        {Listen: "127.0.0.1:0", Hosts: []string{"https://lake.example"}},
	} {
		srv, err := server.Start(server.Config{Lake: t.TempDir(), HTTP: cfg})
		if err == nil {
			_ = srv.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", cfg, err)
		}
	}
}

// farListener reports its clients to be on another machine.
type (
	farListener struct{ net.Listener }
	farConn     struct{ net.Conn }
)

func (l farListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	return farConn{socket}, err
}

func (farConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 1} }

func selfSigned(t *testing.T) (certFile, keyFile string) {
	write := func(kind string, der []byte, err error) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err == nil {
			err = os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"lake.example"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	certFile = write("CERTIFICATE", der, err)
	der, err = x509.MarshalPKCS8PrivateKey(key)
	return certFile, write("PRIVATE KEY", der, err)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	cfg := server.Config{Password: harness.Password}
	cfg.TLSCert, cfg.TLSKey = selfSigned(t)
	s := newSite(t, cfg)
	certificate, err := tls.LoadX509KeyPair(cfg.TLSCert, cfg.TLSKey)
	s.Check(err)
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	c := s.as("")
	c.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	defer c.client.CloseIdleConnections()
	if cookie := c.signIn("dowser").is(200).header.Get("Set-Cookie"); !strings.Contains(cookie, "; Secure") {
		t.Errorf("at %s the cookie is %s", s.url, cookie)
	}
	c.get(lakePath + "/tables").is(200)
	c.get("/healthz", "Host", "lake.example").is(200)
	s.url = strings.Replace(s.url, "https", "http", 1)
	c.get("/healthz").is(200)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Check(err)
	far := console.Serve(farListener{listener}, &session.Services{}, console.Options{Certificate: &certificate})
	defer func() { s.Check(far.Close()) }()
	s.url = "https://" + listener.Addr().String()
	c.get(apiPath + "/openapi.json").is(200)
	s.url = "http://" + listener.Addr().String()
	c.get(apiPath+"/openapi.json").fails(403, "28000")
}
