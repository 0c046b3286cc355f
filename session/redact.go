package session

import (
	"regexp"

	"github.com/dowser/dowser/types"
)

// beforePassword matches SQL up to where a role's password may begin. The SQL may be cut short, or not parse.
var beforePassword = regexp.MustCompile(`(?is)^.*?\b(?:create|alter)(?:\s|--[^\r\n]*|/\*.*\*/)+(?:role|user|group)\b.*?\bpassword\b`)

// redact leaves out a role's password, and all that follows it.
func redact(sql string) string {
	if head := beforePassword.FindString(sql); head != "" {
		return head + " ********"
	}
	return sql
}

// redactError keeps a syntax error from quoting what may be a password.
func redactError(sql string, err error) error {
	told, head := types.AsError(err), beforePassword.FindString(sql)
	if told.Code != types.SyntaxError || head == "" || told.Position <= len(head) {
		return err
	}
	return &types.Error{Code: told.Code, Message: "syntax error after PASSWORD", Hint: "A password is written in single quotes."}
}
