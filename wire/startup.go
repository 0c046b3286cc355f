package wire

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
)

// startupTimeout is how long a client has to say who it is.
const startupTimeout = time.Minute

// receiveStartup declines encryption until the client asks for a session. It
// returns nil when the connection only carried a cancel request.
func (c *conn) receiveStartup() (*pgproto3.StartupMessage, error) {
	for {
		msg, err := c.in.ReceiveStartupMessage()
		if err != nil {
			return nil, receiveError(err)
		}
		switch msg := msg.(type) {
		case *pgproto3.StartupMessage:
			return msg, nil
		case *pgproto3.CancelRequest:
			c.server.cancel(msg)
			return nil, nil
		default:
			if _, err := c.socket.Write([]byte{'N'}); err != nil {
				return nil, err
			}
		}
	}
}

// secretLength returns the size of a cancel key, which protocol 3.0 fixes at four bytes.
func secretLength(startup *pgproto3.StartupMessage) int {
	if startup.ProtocolVersion == pgproto3.ProtocolVersion30 {
		return 4
	}
	return 32
}

func (c *conn) openSession(ctx context.Context, startup *pgproto3.StartupMessage) error {
	settings, err := parseOptions(startup.Parameters["options"])
	if err != nil {
		return err
	}
	client := session.Client{Settings: settings, Notify: c.notify}
	var extensions []string
	for name, value := range startup.Parameters {
		switch {
		case name == "user":
			client.User = value
		case name == "database":
			client.Database = value
		case strings.HasPrefix(name, "_pq_."):
			extensions = append(extensions, name)
		case name != "options":
			client.Settings = append(client.Settings, session.Setting{Name: name, Value: value})
		}
	}
	if len(extensions) > 0 {
		slices.Sort(extensions)
		// Postgres sends the whole version number here, and libpq expects it.
		c.out.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: startup.ProtocolVersion, UnrecognizedOptions: extensions})
	}
	if client.User == "" {
		return types.Errorf(types.InvalidAuthorization, "no user name specified in startup packet")
	}
	c.out.send(&pgproto3.AuthenticationOk{})
	c.session, err = session.New(ctx, c.server.services, client)
	return err
}

// parseOptions reads settings in the form of PGOPTIONS: "-c name=value --name=value".
func parseOptions(options string) ([]session.Setting, error) {
	// No start-up value holds a zero byte, so one can stand for an escaped space.
	words := strings.Fields(strings.NewReplacer(`\\`, `\`, `\ `, "\x00").Replace(options))
	var settings []session.Setting
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-c" && i+1 < len(words) {
			i++
			word += words[i]
		}
		word = strings.ReplaceAll(word, "\x00", " ")
		name, value, ok := strings.Cut(word, "=")
		if !ok || (!strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--")) {
			return nil, types.Errorf(types.SyntaxError, "invalid command-line argument for server process: %s", word)
		}
		settings = append(settings, session.Setting{Name: strings.ReplaceAll(name[2:], "-", "_"), Value: value})
	}
	return settings, nil
}
