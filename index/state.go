package index

import (
	"fmt"
	"time"

	"github.com/dowser/dowser/types"
)

// State is where an index is in its life.
type State string

// The states. An index is absent before its creation, after one that failed, and after its vacuum.
const (
	Active     State = "ACTIVE"
	Deleted    State = "DELETED"
	Creating   State = "CREATING"
	Refreshing State = "REFRESHING"
	Optimizing State = "OPTIMIZING"
	Deleting   State = "DELETING"
	Restoring  State = "RESTORING"
	Vacuuming  State = "VACUUMING"
	Cancelling State = "CANCELLING"
	absent     State = "ABSENT"
)

// action names an operation in the log.
type action string

const (
	actionCreate   action = "create"
	actionRefresh  action = "refresh"
	actionOptimize action = "optimize"
	actionPurge    action = "purge"
	actionDelete   action = "delete"
	actionRestore  action = "restore"
	actionVacuum   action = "vacuum"
	actionCancel   action = "cancel"
	actionAlter    action = "alter"
	actionCondemn  action = "condemn"
)

// transition is one way to take an action: allowed in one state, it holds a
// transient one while it works, and commits to a stable one. If it fails, the
// index returns to the last stable state.
type transition struct {
	action           action
	from, during, to State
}

// atOnce stands for the transient state of an action that is a single entry.
const atOnce State = ""

// transitions is the state machine.
var transitions = []transition{
	{actionCreate, absent, Creating, Active},
	{actionRefresh, Active, Refreshing, Active},
	{actionOptimize, Active, Optimizing, Active},
	{actionAlter, Active, atOnce, Active},
	{actionCondemn, Active, atOnce, Active},
	{actionPurge, Active, Refreshing, Active},
	{actionPurge, Deleted, Deleting, Deleted},
	{actionDelete, Active, Deleting, Deleted},
	{actionRestore, Deleted, Restoring, Active},
	{actionVacuum, Active, atOnce, Active},
	// This one is never rolled back: whoever comes next finishes it.
	{actionVacuum, Deleted, Vacuuming, absent},

	// A cancellation ends where the operation that it cancels began.
	{actionCancel, Creating, Cancelling, absent},
	{actionCancel, Refreshing, Cancelling, Active},
	{actionCancel, Optimizing, Cancelling, Active},
	{actionCancel, Deleting, Cancelling, Active},
	{actionCancel, Deleting, Cancelling, Deleted},
	{actionCancel, Restoring, Cancelling, Deleted},
}

// permit returns the transition by which the index may take an action, or the refusal.
func (h *head) permit(a action) (transition, error) {
	for _, t := range transitions {
		if t.action == a && t.from == h.entry.State && (a != actionCancel || t.to == h.entry.stable()) {
			return t, nil
		}
	}
	if h.entry.State == absent {
		return transition{}, types.Errorf(types.UndefinedObject, "index %q does not exist", h.id)
	}
	err := types.Errorf(types.ObjectNotInPrerequisiteState, "cannot %s index %q while it is %s", a, h.definition.Name, h.entry.State)
	if h.entry.Lease != nil && h.entry.State != Vacuuming {
		err.Code = types.ObjectInUse
		err.Hint = fmt.Sprintf("Process %d on %s is at work on it. If that process has died, try again in %d seconds.",
			h.entry.Process, h.entry.Host, time.Until(h.entry.Lease.Expires)/time.Second+1)
	}
	return transition{}, err
}

// outcome returns the state in which the operation of a transient entry ends if it succeeds.
func (e *entry) outcome() State {
	for _, t := range transitions {
		if t.action == e.Action && t.from == e.Lease.From {
			return t.to
		}
	}
	return e.Lease.From
}
