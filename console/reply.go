package console

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/dowser/dowser/types"
)

// message is an error or a notice.
type message struct {
	Code    types.Code `json:"code"`
	Message string     `json:"message"`
	Detail  string     `json:"detail,omitempty"`
	Hint    string     `json:"hint,omitempty"`
	// Position is set only where the caller wrote the statement.
	Position int `json:"position,omitempty"`
}

func messageOf(err error) *message {
	if refusal, is := errors.AsType[*refusal](err); is {
		return &refusal.message
	}
	told := types.AsError(err)
	return &message{Code: told.Code, Message: told.Message, Detail: told.Detail, Hint: told.Hint}
}

// refusal is an error that is ready to be sent.
type refusal struct {
	status  int
	message message
}

func (r *refusal) Error() string { return r.message.Message }

func withStatus(status int, err error) *refusal { return &refusal{status, *messageOf(err)} }

// statuses are by SQLSTATE, or else by its class. Any other is the server's fault.
var statuses = map[types.Code]int{
	"08": http.StatusServiceUnavailable, types.ProtocolViolation: http.StatusBadRequest,
	"0A": http.StatusBadRequest, "0L": http.StatusBadRequest, "21": http.StatusBadRequest, "22": http.StatusBadRequest,
	"42": http.StatusBadRequest, "54": http.StatusBadRequest,
	"28": http.StatusUnauthorized, types.InsufficientPrivilege: http.StatusForbidden,
	"3D": http.StatusNotFound, "3F": http.StatusNotFound, types.UndefinedTable: http.StatusNotFound, types.UndefinedObject: http.StatusNotFound,
	"25": http.StatusConflict, "2B": http.StatusConflict, "40": http.StatusConflict, "55": http.StatusConflict, "72": http.StatusConflict,
	types.DuplicateTable: http.StatusConflict, types.DuplicateObject: http.StatusConflict,
	"53": http.StatusServiceUnavailable, "57": http.StatusServiceUnavailable, types.QueryCanceled: http.StatusGatewayTimeout,
}

func statusOf(err error) int {
	if refusal, is := errors.AsType[*refusal](err); is {
		return refusal.status
	}
	code := messageOf(err).Code
	for _, key := range []types.Code{code, code[:min(len(code), 2)]} {
		if status, known := statuses[key]; known {
			return status
		}
	}
	return http.StatusInternalServerError
}

func failed(err error) http.Handler {
	status := statusOf(err)
	body := jsonReply(status, map[string]*message{"error": messageOf(err)})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A challenge would put the browser's own dialog over the console's.
		fromPage := r.Referer() != "" || r.Header.Get("Sec-Fetch-Dest") == "empty"
		if status == http.StatusUnauthorized && !fromPage {
			w.Header().Set("WWW-Authenticate", `Basic realm="Dowser", charset="UTF-8"`)
		}
		if status == http.StatusServiceUnavailable {
			w.Header().Set("Retry-After", "1")
		}
		body.ServeHTTP(w, r)
	})
}

func ok[T any](body T) http.Handler { return jsonReply(http.StatusOK, body) }

func jsonReply[T any](status int, body T) http.Handler {
	text, err := json.Marshal(body)
	if err != nil {
		text, status = []byte(`{"error":{"code":"XX000","message":"the reply is not JSON"}}`), http.StatusInternalServerError
	}
	text = append(text, '\n')
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(text) // The client has gone.
	})
}
