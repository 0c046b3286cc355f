//go:build !linux

package wire

import "net"

func quicken(socket net.Conn) net.Conn { return socket }
