package server

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/wire"
)

// Administrator is the user whose password Config holds.
const Administrator = catalog.Administrator

// listenAddr refuses any address that other machines could reach, unless clients must give a password.
func (cfg Config) listenAddr() (*net.TCPAddr, error) {
	addr, err := net.ResolveTCPAddr("tcp", cmp.Or(cfg.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", cfg.Listen, err)
	}
	if !addr.IP.IsLoopback() && cfg.Password == "" {
		return nil, fmt.Errorf("will not listen on %q without a password: set DOWSER_PASSWORD, or use a loopback address such as 127.0.0.1:%d", cfg.Listen, addr.Port)
	}
	return addr, nil
}

func (cfg Config) wireOptions() (wire.Options, error) {
	options := wire.Options{Limits: cfg.Limits}
	if cfg.TLSCert != "" || cfg.TLSKey != "" {
		certificate, err := tls.LoadX509KeyPair(cfg.TLSCert, cfg.TLSKey)
		if err != nil {
			return options, fmt.Errorf("cannot load the TLS certificate %q with the key %q: %w", cfg.TLSCert, cfg.TLSKey, err)
		}
		options.Certificate = &certificate
	}
	return options, nil
}
