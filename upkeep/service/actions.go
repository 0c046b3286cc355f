package service

import (
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/compact"
	"github.com/dowser/dowser/upkeep/tier"
)

// Actions are those that a rule can name.
var Actions = []action.Action{compact.Compact, compact.Expire, tier.Tier, tier.Restore}
