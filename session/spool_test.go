package session

import (
	"sync/atomic"
	"testing"

	"github.com/dowser/dowser/types"
)

func TestSpoolsShareALimitAndGiveTheirSpaceBack(t *testing.T) {
	const others = maxSpooledBytes - 30
	var total atomic.Int64
	total.Store(others)
	rows, err := newSpool(t.TempDir(), &total, 1)
	if err != nil {
		t.Fatal(err)
	}
	batch := types.Table{{types.NewText("twenty bytes of text")}}
	if err := rows.Row(batch, 0); err != nil {
		t.Errorf("within the limit: %v", err)
	}
	if err := rows.Row(batch, 0); types.CodeOf(err) != types.ProgramLimitExceeded {
		t.Errorf("past the limit: got %v", err)
	}
	rows.Close()
	rows.Close()
	if got := total.Load(); got != others {
		t.Errorf("%d bytes are counted after Close, want %d", got, others)
	}
}
