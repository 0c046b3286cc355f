package model

import (
	"time"

	"github.com/dowser/dowser/types"
)

// Session is what a statement sees of its session and of the others.
type Session struct {
	// User is the current role, and Login the one that opened the session.
	Database, User, Login string
	ProcessID             uint32
	// Path is the search path, with "$user" replaced. Its schemas need not exist.
	Path []string

	// Setting returns the value of a parameter, and Configure changes it and returns the new one.
	Setting   func(name string) (string, error)
	Configure func(name, value string, local bool) (string, error)
	// Signal cancels the statement of a session, or ends the session, and reports whether there is one with the ID.
	Signal func(processID uint32, terminate bool) (bool, error)

	// The lists may be asked for only while the statement is planned, as a Table's rows are.
	Settings   func() []Setting
	Cursors    func() []Cursor
	Statements func() []Statement
	Activity   func() []Activity
}

// Setting is a row of pg_settings. Empty text stands for NULL in Unit, Min and Max.
type Setting struct {
	Name, Description string
	// Value, Boot and Reset count in Unit, where there is one.
	Value, Boot, Reset, Unit string
	// Context is "user" or "internal", Type "bool", "integer", "enum" or
	// "string", and Source "default", "client" or "session".
	Context, Type, Source string
	Min, Max              string
	// Choices are the values of an enum.
	Choices []string
}

// Cursor is a row of pg_cursors.
type Cursor struct {
	Name, Statement              string
	Holdable, Binary, Scrollable bool
	Created                      time.Time
}

// Statement is a row of pg_prepared_statements.
type Statement struct {
	Name, Text string
	Params     []types.Type
	// Results is nil when the statement returns no rows.
	Results  []types.Field
	FromSQL  bool
	Prepared time.Time
}

// Withheld stands for a text that the role may not read.
const Withheld = "<insufficient privilege>"

// Activity is a row of pg_stat_activity. A time is zero when there is none.
type Activity struct {
	ProcessID, UserOID                        uint32
	Database, User, Application, State, Query string
	DatabaseOID                               uint32

	Connected, TransactionBegan, QueryBegan, StateChanged time.Time
}
