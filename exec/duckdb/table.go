package duckdb

/*
#include <stdint.h>
#include <stdlib.h>

void dowserBindTable(void *info);
void dowserInitTable(void *info);
void dowserReadTable(void *info, void *output);
void dowserRelease(void *handle);
*/
import "C"

import (
	"context"
	"fmt"
	"runtime/cgo"
	"sync"
	"sync/atomic"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/dowser/dowser/types"
)

// BatchRows is the most rows that a batch of a lent table may have.
const BatchRows = 2048

const tableFunction = "dowser_rows"

// lentTable is rows in memory that SQL can read.
type lentTable struct {
	columns []types.Type
	batches []types.Batch
	// claimed are further rows that the engine is told to expect.
	claimed int
	// start, if it is set, takes the place of batches. Its result yields those of one scan, and then nil.
	start func() func() (types.Batch, error)
}

// tableScan is one pass over a lentTable, which several threads share.
type tableScan struct {
	*lentTable
	// wanted are the columns that the engine needs.
	wanted []int
	next   atomic.Int64
	// pull is set once the scan of a stream has begun, which has one thread.
	pull func() (types.Batch, error)
}

var (
	// lentTables is keyed by ticket. Only printed SQL holds a ticket, and none is issued twice.
	lentTables sync.Map
	lastTicket atomic.Int64
)

// Lend returns an item for a FROM clause that yields the batches' rows, until ctx ends. No batch may be empty or change.
func Lend(ctx context.Context, columns []types.Type, batches []types.Batch) string {
	return lend(ctx, &lentTable{columns: columns, batches: batches})
}

// Ballast is Lend for an empty table with one text column, v0, for which the engine plans as if it had so many rows.
func Ballast(ctx context.Context, rows int) string {
	return lend(ctx, &lentTable{columns: []types.Type{types.Of(types.Text)}, claimed: rows})
}

func lend(ctx context.Context, table *lentTable) string {
	ticket := lastTicket.Add(1)
	lentTables.Store(ticket, table)
	context.AfterFunc(ctx, func() { lentTables.Delete(ticket) })
	return fmt.Sprintf("%s(%d)", tableFunction, ticket)
}

func (e *Engine) registerTables(ctx context.Context) error {
	conn, err := e.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.close()
	function := capi.CreateTableFunction()
	defer capi.DestroyTableFunction(&function)
	ticket := logicalType(types.Of(types.Int8))
	defer capi.DestroyLogicalType(&ticket)
	capi.TableFunctionSetName(function, tableFunction)
	capi.TableFunctionAddParameter(function, ticket)
	capi.TableFunctionSupportsProjectionPushdown(function, true)
	capi.TableFunctionSetBind(function, C.dowserBindTable)
	capi.TableFunctionSetInit(function, C.dowserInitTable)
	capi.TableFunctionSetFunction(function, C.dowserReadTable)
	if capi.RegisterTableFunction(conn.handle, function) == capi.StateError {
		return types.Errorf(types.InternalError, "could not register function %s", tableFunction)
	}
	return nil
}

// newHandle returns what the engine can hold of a Go value, until it calls dowserRelease.
func newHandle[T any](value *T) unsafe.Pointer {
	handle := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(handle) = cgo.NewHandle(value)
	return handle
}

func fromHandle[T any](handle unsafe.Pointer) *T { return (*cgo.Handle)(handle).Value().(*T) }

//export dowserBindTable
func dowserBindTable(infoPointer unsafe.Pointer) {
	info := capi.BindInfo{Ptr: infoPointer}
	ticket := capi.BindGetParameter(info, 0)
	defer capi.DestroyValue(&ticket)
	found, ok := lentTables.Load(capi.GetInt64(ticket))
	if !ok {
		capi.BindSetError(info, raise(types.Errorf(types.QueryCanceled, "the statement has ended")))
		return
	}
	table, rows := found.(*lentTable), 0
	for i, t := range table.columns {
		logical := logicalType(t)
		capi.BindAddResultColumn(info, fmt.Sprint("v", i), logical)
		capi.DestroyLogicalType(&logical)
	}
	for _, batch := range table.batches {
		rows += batch.Len()
	}
	capi.BindSetCardinality(info, capi.IdxT(rows+table.claimed), table.claimed == 0)
	capi.BindSetBindData(info, newHandle(table), C.dowserRelease)
}

//export dowserInitTable
func dowserInitTable(infoPointer unsafe.Pointer) {
	info := capi.InitInfo{Ptr: infoPointer}
	scan := &tableScan{lentTable: fromHandle[lentTable](capi.InitGetBindData(info))}
	for i := range capi.InitGetColumnCount(info) {
		scan.wanted = append(scan.wanted, int(capi.InitGetColumnIndex(info, i)))
	}
	capi.InitSetMaxThreads(info, capi.IdxT(max(1, len(scan.batches))))
	capi.InitSetInitData(info, newHandle(scan), C.dowserRelease)
}

//export dowserReadTable
func dowserReadTable(infoPointer, output unsafe.Pointer) {
	info := capi.FunctionInfo{Ptr: infoPointer}
	scan := fromHandle[tableScan](capi.FunctionGetInitData(info))
	// A panic cannot unwind through the engine's threads.
	if err := types.Guard(func() error { return scan.read(capi.DataChunk{Ptr: output}) }); err != nil {
		capi.FunctionSetError(info, raise(types.AsError(err)))
	}
}

// read fills a chunk with the next batch, or leaves it empty at the end.
func (s *tableScan) read(chunk capi.DataChunk) error {
	batch, err := s.take()
	if batch == nil {
		capi.DataChunkSetSize(chunk, 0)
		return err
	}
	for i, column := range s.wanted {
		if column < 0 || column >= len(s.columns) { // The engine only counts the rows.
			continue
		}
		out, err := newWriter(capi.DataChunkGetVector(chunk, capi.IdxT(i)), s.columns[column])
		for row, rows := 0, batch.Len(); row < rows && err == nil; row++ {
			err = out.setExact(row, batch.Value(row, column))
		}
		if err != nil {
			return err
		}
	}
	capi.DataChunkSetSize(chunk, capi.IdxT(batch.Len()))
	return nil
}

func (s *tableScan) take() (types.Batch, error) {
	if s.start != nil {
		if s.pull == nil {
			s.pull = s.start()
		}
		return s.pull()
	}
	if next := int(s.next.Add(1)) - 1; next < len(s.batches) {
		return s.batches[next], nil
	}
	return nil, nil
}

// setExact is set for a value that has the writer's own type, so that a number needs no check.
func (w *writer) setExact(row int, v types.Value) error {
	switch {
	case v.IsNull():
	case w.storage == storedInt32:
		*entry[int32](w.data, row) = int32(v.Int())
		return nil
	case w.storage == storedInt64:
		*entry[int64](w.data, row) = v.Int()
		return nil
	}
	return w.set(row, v)
}
