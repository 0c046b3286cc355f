package console

import (
	"crypto/rand"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/dowser/dowser/session/login"
)

const (
	loginLifetime = 12 * time.Hour
	// maxLogins is for each role, so that one cannot push out another's.
	maxLogins = 64
)

// logins are those that cookies stand for. They are kept by a token's hash, so the time that a search takes tells nothing. The zero value has none.
type logins struct {
	mu     sync.Mutex
	byHash map[[sha256.Size]byte]rememberedLogin
}

type rememberedLogin struct {
	pass  login.Pass
	began time.Time
}

func (l rememberedLogin) expired() bool { return time.Since(l.began) > loginLifetime }

// begin returns a new token. If the role has too many, its oldest ends.
func (l *logins) begin(pass login.Pass) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byHash == nil {
		l.byHash = map[[sha256.Size]byte]rememberedLogin{}
	}
	var oldest [sha256.Size]byte
	count := 0
	for hash, other := range l.byHash {
		if other.expired() {
			delete(l.byHash, hash)
		} else if other.pass.Actor.ID == pass.Actor.ID {
			if count++; count == 1 || other.began.Before(l.byHash[oldest].began) {
				oldest = hash
			}
		}
	}
	if count >= maxLogins {
		delete(l.byHash, oldest)
	}
	token := rand.Text()
	l.byHash[sha256.Sum256([]byte(token))] = rememberedLogin{pass, time.Now()}
	return token
}

func (l *logins) find(token string) (login.Pass, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	found, known := l.byHash[sha256.Sum256([]byte(token))]
	return found.pass, known && !found.expired()
}

func (l *logins) end(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byHash, sha256.Sum256([]byte(token)))
}
