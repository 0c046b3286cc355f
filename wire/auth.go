package wire

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"log/slog"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/dowser/dowser/types"
)

const (
	scramPlain = "SCRAM-SHA-256"
	// scramBound also proves that both ends see the same TLS certificate.
	scramBound = "SCRAM-SHA-256-PLUS"

	// These are Postgres's own.
	scramIterations = 4096
	saltBytes       = 16
)

// Verifier can check a password, but does not reveal it.
type Verifier = scram.StoredCredentials

// NewVerifier salts and hashes a password.
func NewVerifier(password string) (*Verifier, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// Postgres and its clients take a password as it is when SASLprep refuses it.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return nil, err
		}
	}
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // It never fails.
	verifier, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: string(salt), Iters: scramIterations})
	return &verifier, err
}

// verifier gives an unknown user one that no password fits, so that the
// exchange does not tell which users exist.
func (s *Server) verifier(user string) Verifier {
	mac := hmac.New(sha256.New, []byte(s.saltKey))
	mac.Write([]byte(user))
	// No password is known to hash to zeros.
	key := make([]byte, sha256.Size)
	decoy := Verifier{KeyFactors: scram.KeyFactors{Salt: string(mac.Sum(nil)[:saltBytes]), Iters: scramIterations}, StoredKey: key, ServerKey: key}
	if found := s.options.FindVerifier(user); found != nil {
		return *found
	}
	return decoy
}

// authenticate has the client prove that it knows the user's password.
func (c *conn) authenticate(user string) error {
	// The user is the one of the start-up message. Clients leave SCRAM's own empty.
	server, err := scram.SHA256.NewServer(func(string) (Verifier, error) { return c.server.verifier(user), nil })
	if err != nil {
		return err
	}
	conversation := server.NewConversationWithChannelBinding(c.binding)
	first, err := c.chooseMechanism()
	if err != nil {
		return err
	}
	challenge, err := conversation.Step(first)
	if err != nil {
		return types.Errorf(types.ProtocolViolation, "malformed SCRAM message").WithDetail(err.Error())
	}
	proof, err := ask[*pgproto3.SASLResponse](c, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return err
	}
	signature, err := conversation.Step(string(proof.Data))
	if err != nil || !conversation.Valid() {
		slog.Warn("login failed", "user", user, "client", c.socket.RemoteAddr())
		return types.Errorf(types.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	c.out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

// chooseMechanism offers the mechanisms, and returns the client's first SCRAM message.
func (c *conn) chooseMechanism() (string, error) {
	offered := []string{scramPlain}
	if c.binding.IsSupported() {
		offered = []string{scramBound, scramPlain}
	}
	reply, err := ask[*pgproto3.SASLInitialResponse](c, &pgproto3.AuthenticationSASL{AuthMechanisms: offered}, pgproto3.AuthTypeSASL)
	if err != nil {
		return "", err
	}
	first := string(reply.Data)
	if binds := strings.HasPrefix(first, "p="); !slices.Contains(offered, reply.AuthMechanism) || binds != (reply.AuthMechanism == scramBound) {
		return "", types.Errorf(types.ProtocolViolation, "client selected an invalid SASL authentication mechanism")
	}
	return first, nil
}

// ask sends an authentication request of the given kind, and returns the reply, which must be an M.
func ask[M pgproto3.FrontendMessage](c *conn, request pgproto3.BackendMessage, kind uint32) (reply M, err error) {
	c.out.send(request)
	c.out.flush()
	if err := c.in.SetAuthType(kind); err != nil {
		return reply, err
	}
	msg, err := c.in.Receive()
	if err != nil {
		return reply, receiveError(err)
	}
	reply, ok := msg.(M)
	if !ok {
		return reply, types.Errorf(types.ProtocolViolation, "expected SASL response")
	}
	return reply, nil
}
