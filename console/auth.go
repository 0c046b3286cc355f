package console

import (
	"net/http"
	"net/url"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// identify finds out who is calling: anyone on a server without a password, and otherwise by Basic authentication or a cookie.
func (r *request) identify() (err error) {
	gate := r.server.options.Gate
	if gate.Open() {
		r.actor = catalog.Actor{Role: catalog.Administrator, Trusted: true}
		return gate.RequireNoRoles(r.ctx)
	}
	if user, password, given := r.http.BasicAuth(); given {
		r.actor, err = gate.Check(r.ctx, r.http.RemoteAddr, user, password)
		return err
	}
	pass, known := r.server.logins.find(r.token())
	if !known {
		return types.Errorf(types.InvalidAuthorization, "not logged in").WithHint("Give a role's name and password, by Basic authentication.")
	}
	if r.actor, err = gate.Honor(r.ctx, pass); types.CodeOf(err) == types.InvalidAuthorization {
		r.server.logins.end(r.token())
	}
	return err
}

// cookieName has the port in it, since browsers share cookies among the ports of a host.
func cookieName(r *http.Request) string {
	if port := (&url.URL{Host: r.Host}).Port(); port != "" {
		return "dowser_login_" + port
	}
	return "dowser_login"
}

// token is empty if there is no cookie.
func (r *request) token() string {
	if cookie, err := r.http.Cookie(cookieName(r.http)); err == nil {
		return cookie.Value
	}
	return ""
}

// setToken removes the cookie if token is empty.
func (r *request) setToken(token string) {
	cookie := http.Cookie{
		Name: cookieName(r.http), Value: token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: overTLS(r.http) || r.http.Header.Get("X-Forwarded-Proto") == "https",
	}
	if token == "" {
		cookie.MaxAge = -1
	}
	r.header.Add("Set-Cookie", cookie.String())
}

type whoAmI struct {
	User             *string `json:"user"`
	Superuser        bool    `json:"superuser"`
	PasswordRequired bool    `json:"password_required"`
}

func (r *request) whoAmI() (http.Handler, error) {
	state, err := r.server.services.Catalog.State(r.ctx)
	if err != nil {
		return nil, err
	}
	return ok(whoAmI{&r.actor.Role, state.Rights(r.actor).Superuser(), !r.server.options.Gate.Open()}), nil
}

func getSession(r *request) (http.Handler, error) {
	err := r.identify()
	if _, _, basic := r.http.BasicAuth(); types.CodeOf(err) == types.InvalidAuthorization && !basic && !r.server.options.Gate.Open() {
		return ok(whoAmI{PasswordRequired: true}), nil
	}
	if err != nil {
		return nil, err
	}
	return r.whoAmI()
}

func logIn(r *request) (http.Handler, error) {
	var given struct{ User, Password string }
	if err := r.decode(&given); err != nil {
		return nil, err
	}
	gate := r.server.options.Gate
	if gate.Open() {
		return getSession(r)
	}
	pass, err := gate.Issue(r.ctx, r.http.RemoteAddr, given.User, given.Password)
	if err != nil {
		return nil, err
	}
	r.server.logins.end(r.token())
	r.setToken(r.server.logins.begin(pass))
	r.actor = pass.Actor
	return r.whoAmI()
}

func logOut(r *request) (http.Handler, error) {
	r.server.logins.end(r.token())
	r.setToken("")
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }), nil
}
