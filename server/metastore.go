package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/metastore"
)

// Metastore says how to serve Hive's metastore protocol, which has no login.
type Metastore struct {
	// Listen is the address. With none, the protocol is not served.
	Listen string
	// Remote allows an address that other machines can reach.
	Remote bool
	// Role is the one that every client acts as. A server with a Password needs it, and one without has no roles.
	Role string
	metastore.Options
	metastore.Limits
}

// MetastoreAddr returns the host and port of the metastore, if it is served.
func (s *Server) MetastoreAddr() string { return s.metastoreAddr }

// metastoreAddr returns nil if there is to be no metastore.
func (cfg Config) metastoreAddr() (*net.TCPAddr, error) {
	m := cfg.Metastore
	switch {
	case m.Listen == "":
		return nil, nil
	case cfg.Password != "" && m.Role == "":
		return nil, errors.New("the metastore has no login, so with a password it needs --metastore-role: the role that all of its clients act as")
	case cfg.Password == "" && m.Role != "" && m.Role != Administrator:
		return nil, errors.New("--metastore-role needs DOWSER_PASSWORD, without which there are no roles")
	}
	addr, err := net.ResolveTCPAddr("tcp", m.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the metastore on %q: %w", m.Listen, err)
	}
	if !addr.IP.IsLoopback() && !m.Remote {
		return nil, fmt.Errorf("will not serve the metastore, which has no login, on %q: use a loopback address such as 127.0.0.1:%d, or add --metastore-remote", m.Listen, addr.Port)
	}
	return addr, nil
}

func (s *Server) serveMetastore(cfg Config, addr *net.TCPAddr) error {
	m, actor := cfg.Metastore, catalog.Actor{Role: cfg.Metastore.Role, Door: catalog.MetastoreDoor}
	if cfg.Password == "" {
		actor.Role, actor.Trusted = Administrator, true
	}
	if m.Warehouse != "" && !lake.IsURL(m.Warehouse) {
		var err error
		if m.Warehouse, err = filepath.Abs(m.Warehouse); err != nil {
			return err
		}
	}
	if l := s.services.Lake; m.Warehouse != "" && !l.Manageable(l.PlaceOf(m.Warehouse+"/table")) {
		return fmt.Errorf("the warehouse %q must lie in the lake, or in a folder that --allow names", m.Warehouse)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return err
	}
	if s.metastoreAddr = listener.Addr().String(); !addr.IP.IsLoopback() {
		slog.Warn("whoever can reach the metastore acts as its role", "address", s.metastoreAddr, "role", actor.Role)
	}
	s.closers = append(s.closers, metastore.Serve(listener, metastore.NewHandler(s.Editor(actor), m.Options), m.Limits, cfg.State).Close)
	return nil
}
