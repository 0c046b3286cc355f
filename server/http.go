package server

import (
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"

	"github.com/dowser/dowser/console"
	"github.com/dowser/dowser/wire"
)

// HTTP says how to serve the API, the metrics and the console. They have the logins and the certificate of the Postgres port.
type HTTP struct {
	// Listen is the address. With none, they are not served. It must be a loopback one unless there is a Password.
	Listen string
	// Hosts are further names that clients may call the server by.
	Hosts []string
	console.Limits
}

// HTTPURL returns where the console is, if it is served.
func (s *Server) HTTPURL() string { return s.httpURL }

// httpAddr returns nil if there is to be no HTTP.
func (cfg Config) httpAddr() (*net.TCPAddr, error) {
	if cfg.HTTP.Listen == "" {
		return nil, nil
	}
	for _, name := range cfg.HTTP.Hosts {
		if name == "" || strings.ContainsAny(name, ":/* ") {
			return nil, fmt.Errorf("--http-host takes a name such as dowser.example.com, without a scheme, port or wildcard, not %q", name)
		}
	}
	cfg.Listen = cfg.HTTP.Listen
	return cfg.listenAddr()
}

func (s *Server) serveHTTP(cfg HTTP, addr *net.TCPAddr, access wire.Options) error {
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return err
	}
	options := console.Options{Gate: access.Gate, Certificate: access.Certificate, Hosts: slices.Clone(cfg.Hosts), Limits: cfg.Limits}
	if name, _, _ := net.SplitHostPort(cfg.Listen); name != "" {
		options.Hosts = append(options.Hosts, name)
	}
	scheme := "http://"
	if access.Certificate != nil {
		scheme = "https://"
	} else if !addr.IP.IsLoopback() {
		slog.Warn("without --tls-cert, HTTP clients send their passwords as plain text", "address", listener.Addr())
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	s.httpURL = scheme + net.JoinHostPort(host, port)
	s.closers = append(s.closers, console.Serve(listener, s.services, options).Close)
	return nil
}
