package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
)

const (
	maxBodyBytes = 1 << 20
	// maxPublicBodyBytes is for callers who have yet to log in.
	maxPublicBodyBytes = 16 << 10
)

// request is one call of a Route.
type request struct {
	server *Server
	http   *http.Request
	// header is that of the reply.
	header http.Header
	// ctx ends when the client leaves, the time is up or the server stops.
	ctx   context.Context
	query url.Values
	body  []byte
	actor catalog.Actor
	// opened is nil until conn is called.
	opened *conn
}

func (s *Server) handler(route Route) http.Handler {
	late := types.Errorf(types.QueryCanceled, "the request took longer than %s", s.options.Timeout).WithHint("The limit is --http-timeout.")
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		ctx, cancel := context.WithTimeoutCause(raw.Context(), s.options.Timeout, late)
		defer cancel()
		r := &request{server: s, http: raw, header: w.Header(), ctx: ctx}
		reply, err := r.follow(route)
		if err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			reply = failed(err)
		}
		reply.ServeHTTP(w, raw)
	})
}

func (r *request) follow(route Route) (http.Handler, error) {
	if err := checkOrigin(r.http); err != nil {
		return nil, err
	}
	if route.Public {
		if err := r.read(route, maxPublicBodyBytes); err != nil {
			return nil, err
		}
		return route.work(r)
	}
	// Neither a slow login nor a slow body holds a turn.
	if err := r.identify(); err != nil {
		return nil, err
	}
	if err := r.read(route, maxBodyBytes); err != nil {
		return nil, err
	}
	select {
	case r.server.turns <- struct{}{}:
		defer func() { <-r.server.turns }()
	case <-time.After(r.server.options.Patience):
		return nil, types.Errorf(types.TooManyConnections, "the server is busy with %d other requests", cap(r.server.turns))
	case <-r.ctx.Done():
		return nil, context.Cause(r.ctx)
	}
	defer r.disconnect()
	return route.work(r)
}

// read takes in the query and the whole body. Only then does net/http notice a client that leaves.
func (r *request) read(route Route, limit int64) (err error) {
	if r.query, err = url.ParseQuery(r.http.URL.RawQuery); err != nil {
		return types.Errorf(types.InvalidParameterValue, "invalid query string: %w", err)
	}
	for name, values := range r.query {
		if !slices.Contains(route.Query, name) {
			return types.Errorf(types.InvalidParameterValue, `unknown parameter "%s"`, name).WithHint("This route takes: " + strings.Join(route.Query, ", ") + ".")
		}
		if len(values) > 1 {
			return types.Errorf(types.InvalidParameterValue, `parameter "%s" is given more than once`, name)
		}
	}
	if r.body, err = io.ReadAll(io.LimitReader(r.http.Body, limit+1)); err != nil {
		return types.Errorf(types.ProtocolViolation, "cannot read the body: %w", err)
	}
	if int64(len(r.body)) > limit {
		return withStatus(http.StatusRequestEntityTooLarge, types.Errorf(types.ProgramLimitExceeded, "the body is longer than %d bytes", limit))
	}
	return nil
}

// decode reads the body into a pointer to a struct. Its media type is one that no other site's form can send.
func (r *request) decode(into any) error {
	if media, _, _ := mime.ParseMediaType(r.http.Header.Get("Content-Type")); media != "application/json" {
		return withStatus(http.StatusUnsupportedMediaType, types.Errorf(types.ProtocolViolation, "the Content-Type must be application/json"))
	}
	if !utf8.Valid(r.body) {
		return types.Errorf(types.CharacterNotInRepertoire, "the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is && mismatch.Field != "" {
		return types.Errorf(types.InvalidTextRepresentation, `invalid body: "%s" cannot take a JSON %s`, strings.ToLower(mismatch.Field), mismatch.Value)
	} else if is || errors.Is(err, io.EOF) {
		return types.Errorf(types.InvalidTextRepresentation, "invalid body: it must be a JSON object")
	} else if err != nil {
		return types.Errorf(types.InvalidTextRepresentation, "invalid body: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return types.Errorf(types.InvalidTextRepresentation, "invalid body: there is more after the JSON object")
	}
	return nil
}

func missing(name string) error {
	return types.Errorf(types.NullValueNotAllowed, `"%s" must be given`, name)
}

// path returns a part of the path, as a statement's parameter.
func (r *request) path(name string) *string { return new(r.http.PathValue(name)) }

// qualified returns the path's schema and another of its parts, as a name in SQL.
func (r *request) qualified(name string) *string {
	return qualified(r.http.PathValue("schema"), r.http.PathValue(name))
}

func qualified(schema, name string) *string {
	return new(parser.Quote(schema) + "." + parser.Quote(name))
}

// given returns a query parameter, or nil if it is absent or empty.
func (r *request) given(name string) *string { return unlessEmpty(r.query.Get(name)) }

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// conn returns the request's session, on the database in its path.
func (r *request) conn() (_ *conn, err error) {
	if r.opened == nil {
		r.opened, err = r.server.connect(r.ctx, r.actor, r.http.PathValue("database"))
	}
	return r.opened, err
}

func (r *request) disconnect() {
	if r.opened != nil {
		r.opened.session.Close()
		r.opened = nil
	}
}

// run runs a statement in the request's session.
func (r *request) run(w window, sql string, args ...*string) (page, error) {
	c, err := r.conn()
	if err != nil {
		return page{}, err
	}
	return c.run(w, sql, args...)
}
