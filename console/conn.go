package console

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
)

// maxNotices is how many of the latest a reply has.
const maxNotices = 100

// conn is a session of the caller's role.
type conn struct {
	session *session.Session

	mu      sync.Mutex
	notices []*message
}

// connect opens a session whose work ends with ctx.
func (s *Server) connect(ctx context.Context, actor catalog.Actor, database string) (*conn, error) {
	if err := checkText(database); err != nil {
		return nil, err
	}
	c := &conn{notices: []*message{}}
	var err error
	c.session, err = session.New(ctx, s.services, session.Client{
		User: actor.Role, RoleID: actor.ID, Database: database, Door: catalog.HTTPDoor, Notify: c.notify,
		Settings: []session.Setting{{Name: "application_name", Value: "dowser http"}, {Name: "TimeZone", Value: "UTC"}},
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *conn) notify(_ session.Severity, notice *types.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notices = append(c.notices[max(len(c.notices)-maxNotices+1, 0):], messageOf(notice))
}

// heard may be called while a statement runs.
func (c *conn) heard() []*message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.notices)
}

// run runs one statement, and returns those of its rows that lie in a window. A nil argument is NULL.
func (c *conn) run(w window, sql string, args ...*string) (page, error) {
	rows := newPager(w)
	if err := c.execute(rows, sql, args); err != nil {
		c.session.Fail()
		return page{}, err
	}
	c.session.Sync()
	return rows.finish(c.heard()), nil
}

func (c *conn) execute(to session.Destination, sql string, args []*string) error {
	if err := checkText(sql); err != nil {
		return err
	}
	if err := c.session.Prepare("", sql, nil); err != nil {
		return err
	}
	st, err := c.session.Statement("")
	if err != nil {
		return err
	}
	if len(args) != len(st.Params) {
		return types.Errorf(types.ProtocolViolation, "the query takes %d parameters, but %d are given", len(st.Params), len(args))
	}
	values := make([]types.Value, len(args))
	for i, arg := range args {
		if arg == nil {
			continue
		}
		if err := checkText(*arg); err != nil {
			return err
		}
		if values[i], err = c.session.ParseValue(*arg, st.Params[i]); err != nil {
			return err
		}
	}
	portal, err := c.session.Bind("", st, values, nil)
	if err == nil {
		_, err = portal.Execute(0, to)
	}
	return err
}

// checkText refuses what the Postgres protocol would.
func checkText(text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return types.Errorf(types.CharacterNotInRepertoire, "text must be UTF-8, without a zero byte")
	}
	return nil
}
