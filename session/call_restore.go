package session

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/tier"
)

func init() {
	procedures["restore_partition"] = procedure{
		parameters: []procedureParameter{
			{name: "table_name"}, {name: "partition", optional: true},
			{name: "speed", choices: []string{"standard", "bulk", "expedited"}}, {name: "temporary", kind: types.Bool, fallback: "false"},
			{name: "keep", fallback: "30 days"}, {name: "dry_run", kind: types.Bool, fallback: "false"},
		},
		columns: stepColumns, rows: (*Session).restorePartition, local: true,
	}
}

func (s *Session) restorePartition(ctx context.Context, args []types.Value) (types.Table, error) {
	partitions := []string{args[1].Str()}
	if list := partitions[0]; strings.HasPrefix(list, "[") { // A name has that character escaped.
		if err := json.Unmarshal([]byte(list), &partitions); err != nil || len(partitions) == 0 {
			return nil, types.Errorf(types.InvalidParameterValue, `argument "partition" must be a name, or a JSON array of names`)
		}
	}
	options := action.Options{"speed": args[2].Str(), "temporary": strconv.FormatBool(args[3].Bool()), "keep": args[4].Str()}
	return s.runOnce(ctx, args[0].Str(), tier.Restore, options, partitions, args[5].Bool())
}
