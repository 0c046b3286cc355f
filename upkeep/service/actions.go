package service

import "github.com/dowser/dowser/upkeep/action"

// Actions are those that a rule can name.
var Actions = []action.Action{}
