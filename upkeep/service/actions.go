package service

import (
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/compact"
)

// Actions are those that a rule can name.
var Actions = []action.Action{compact.Compact, compact.Expire}
