package index

// State is where an index is in its life.
type State string

// The states. An index is absent before its creation, and after one that failed.
const (
	Active     State = "ACTIVE"
	Deleted    State = "DELETED"
	Creating   State = "CREATING"
	Refreshing State = "REFRESHING"
	Deleting   State = "DELETING"
	absent     State = "ABSENT"
)

// action names an operation in the log.
type action string

const (
	actionCreate  action = "create"
	actionRefresh action = "refresh"
	actionDelete  action = "delete"
)

// transitions is the state machine. An action is allowed in one stable state,
// holds a transient one while it works, and commits to a stable one. If it
// fails, the index returns to where it came from.
var transitions = map[action]struct{ from, during, to State }{
	actionCreate:  {absent, Creating, Active},
	actionRefresh: {Active, Refreshing, Active},
	actionDelete:  {Active, Deleting, Deleted},
}
