package wire

import (
	"container/list"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
)

// minLobby is the least number of connections that may be logging in at once.
const minLobby = 1000

// lobby holds the connections that have not logged in. When it is full it drops
// the oldest, so that silent ones cannot keep out a login or a cancel request.
type lobby struct {
	capacity int
	mu       sync.Mutex
	waiting  list.List // of net.Conn
}

// enter returns a function that takes the connection out again, and may be called twice.
func (l *lobby) enter(socket net.Conn) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting.Len() == l.capacity {
		_ = l.waiting.Remove(l.waiting.Front()).(net.Conn).Close()
	}
	place := l.waiting.PushBack(socket)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting.Remove(place)
	}
}

// backends holds the connections that have logged in, where cancel requests can reach them.
type backends struct {
	capacity int
	mu       sync.Mutex
	byID     map[uint32]backend
}

type backend struct {
	secret  []byte
	session *session.Session
}

// add returns the key that a cancel request must quote, or an error when there is no room.
func (b *backends) add(target *session.Session, secretLength int) (*pgproto3.BackendKeyData, error) {
	secret := make([]byte, secretLength)
	_, _ = rand.Read(secret) // It never fails.
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.byID) >= b.capacity {
		return nil, types.Errorf(types.TooManyConnections, "sorry, too many clients already").
			WithHint("The server's --max-connections sets the limit.")
	}
	b.byID[target.ProcessID()] = backend{secret: secret, session: target}
	return &pgproto3.BackendKeyData{ProcessID: target.ProcessID(), SecretKey: secret}, nil
}

func (b *backends) remove(id uint32) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.byID, id)
}

func (b *backends) cancel(request *pgproto3.CancelRequest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if found, ok := b.byID[request.ProcessID]; ok && subtle.ConstantTimeCompare(found.secret, request.SecretKey) == 1 {
		found.session.Cancel()
	}
}
