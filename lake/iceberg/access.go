package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/dowser/dowser/types"
)

// catalogVariable matches the environment variables that name a catalog. Its settings start as that variable does.
var catalogVariable = regexp.MustCompile(`^(DOWSER_ICEBERG_(?:\w+_)?)URI=(.*)$`)

// access is the operator's leave to call a catalog, with the credentials for it. Both come from the
// server's environment, so no table definition holds a secret or makes the server call a new address.
type access struct {
	uri string
	// variables starts the names of the catalog's environment variables.
	variables string
	// client, unless nil, obtains the token.
	client *clientcredentials.Config
	token  *oauth2.Token
}

func accessTo(uri string) (*access, error) {
	if u, err := url.Parse(uri); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
		return nil, types.Errorf(types.InvalidParameterValue, "the option catalog must be an http or https URI, with no user or query")
	}
	uri = strings.TrimRight(uri, "/")
	for _, variable := range os.Environ() {
		if match := catalogVariable.FindStringSubmatch(variable); match != nil && strings.TrimRight(match[2], "/") == uri {
			return newAccess(uri, match[1]), nil
		}
	}
	return nil, types.Errorf(types.InsufficientPrivilege, "Iceberg catalog %s is not one that this server may call", uri).
		WithHint("Start the server with that URI in the environment variable DOWSER_ICEBERG_URI.")
}

func newAccess(uri, variables string) *access {
	a := &access{uri: uri, variables: variables}
	if token := os.Getenv(variables + "TOKEN"); token != "" {
		a.token = &oauth2.Token{AccessToken: token}
	} else if credential := os.Getenv(variables + "CREDENTIAL"); credential != "" {
		id, secret, hasID := strings.Cut(credential, ":")
		if !hasID {
			id, secret = "", credential
		}
		a.client = &clientcredentials.Config{
			ClientID: id, ClientSecret: secret, AuthStyle: oauth2.AuthStyleInParams,
			TokenURL: cmp.Or(os.Getenv(variables+"TOKEN_ENDPOINT"), uri+"/v1/oauth/tokens"),
			Scopes:   []string{cmp.Or(os.Getenv(variables+"SCOPE"), "catalog")},
		}
	}
	return a
}

// authorize puts the token, if there is one, on a request to the catalog.
func (a *access) authorize(request *http.Request) error {
	if a.client != nil && !a.token.Valid() {
		token, err := a.client.Token(context.WithValue(request.Context(), oauth2.HTTPClient, catalogClient))
		// The reply to a refusal is left out, since it may repeat the secret.
		if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
			return types.Errorf(types.InsufficientPrivilege, "cannot get a token for Iceberg catalog %s: %s", a.uri, refusal.Response.Status).WithHint(a.hint())
		} else if err != nil {
			return types.Errorf(types.IOError, "cannot get a token for Iceberg catalog %s: %w", a.uri, err)
		}
		a.token = token
	}
	if a.token != nil {
		a.token.SetAuthHeader(request)
	}
	return nil
}

// expire gives up a token that the catalog has refused, and reports whether another can be had.
func (a *access) expire() bool {
	if a.client != nil {
		a.token = nil
	}
	return a.client != nil
}

func (a *access) hint() string {
	return fmt.Sprintf("Check %[1]sTOKEN or %[1]sCREDENTIAL in the server's environment.", a.variables)
}
