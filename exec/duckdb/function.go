package duckdb

/*
#include <stdint.h>
#include <stdlib.h>

void dowserCall(void *info, void *input, void *output);
void dowserRelease(void *handle);
*/
import "C"

import (
	"cmp"
	"context"
	"runtime/cgo"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/dowser/dowser/types"
)

// Function is a scalar function written in Go.
type Function struct {
	Name string
	// Args are the parameters' types. An Unknown takes any type, and a bare
	// Numeric any exact number.
	Args []types.Type
	// Variadic admits any number of further arguments, of any types.
	Variadic bool
	Result   types.Type
	// SeesNull has Call made for NULL arguments too. Otherwise any NULL gives NULL.
	SeesNull bool
	// Volatile stops the engine from sharing or folding calls with equal arguments.
	Volatile bool
	// Call runs on several threads at once, and must not keep args. An error
	// reaches the query's caller with its SQLSTATE.
	Call func(args []types.Value) (types.Value, error)
	// CallBatch takes the place of Call where the Result is an Int4 and never NULL.
	// It is given many rows at once, NULLs and all, and sets a result for each.
	CallBatch func(args types.Batch, results []int32) error
	// kernel is a function in C that takes the place of Call.
	kernel unsafe.Pointer
}

// Register makes f callable from SQL.
func (e *Engine) Register(f Function) error {
	if f.CallBatch != nil && f.Result.Kind != types.Int4 {
		return types.Errorf(types.InternalError, "function %s takes batches but returns %s", f.Name, f.Result)
	}
	conn, err := e.connect(context.Background())
	if err != nil {
		return err
	}
	defer conn.close()

	function := capi.CreateScalarFunction()
	defer capi.DestroyScalarFunction(&function)
	declare := func(set func(capi.ScalarFunction, capi.LogicalType), t types.Type) {
		logical := logicalType(t)
		set(function, logical)
		capi.DestroyLogicalType(&logical)
	}
	capi.ScalarFunctionSetName(function, f.Name)
	for _, arg := range f.Args {
		declare(capi.ScalarFunctionAddParameter, arg)
	}
	if f.Variadic {
		declare(capi.ScalarFunctionSetVarargs, types.Of(types.Unknown))
	}
	declare(capi.ScalarFunctionSetReturnType, f.Result)
	if f.SeesNull {
		capi.ScalarFunctionSetSpecialHandling(function)
	}
	if f.Volatile {
		capi.ScalarFunctionSetVolatile(function)
	}
	capi.ScalarFunctionSetExtraInfo(function, newHandle(&f), C.dowserRelease)
	capi.ScalarFunctionSetFunction(function, cmp.Or(f.kernel, C.dowserCall))
	if capi.RegisterScalarFunction(conn.handle, function) == capi.StateError {
		return types.Errorf(types.InternalError, "could not register function %s", f.Name)
	}
	return nil
}

//export dowserRelease
func dowserRelease(handle unsafe.Pointer) {
	(*cgo.Handle)(handle).Delete()
	C.free(handle)
}

//export dowserCall
func dowserCall(infoPointer, input, output unsafe.Pointer) {
	info := capi.FunctionInfo{Ptr: infoPointer}
	f := fromHandle[Function](capi.ScalarFunctionGetExtraInfo(info))
	if err := f.apply(capi.DataChunk{Ptr: input}, capi.Vector{Ptr: output}); err != nil {
		capi.ScalarFunctionSetError(info, raise(types.AsError(err)))
	}
}

// apply calls f on each row of a chunk.
func (f *Function) apply(input capi.DataChunk, output capi.Vector) (err error) {
	defer func() {
		// A panic cannot unwind through the engine's threads.
		if cause := recover(); cause != nil {
			err = types.Errorf(types.InternalError, "function %s failed: %v", f.Name, cause)
		}
	}()
	rows := int(capi.DataChunkGetSize(input))
	columns, err := f.arguments(input, rows)
	if err != nil {
		return err
	}
	out, err := newWriter(output, f.Result)
	if err != nil {
		return err
	}
	if f.CallBatch != nil {
		return f.CallBatch(&arguments{columns, rows}, unsafe.Slice((*int32)(out.data), rows))
	}
	args := make([]types.Value, len(columns))
	for row := range rows {
		hasNull := false
		for i := range columns {
			args[i] = columns[i].value(row)
			hasNull = hasNull || args[i].IsNull()
		}
		result := types.Null
		if f.SeesNull || !hasNull {
			if result, err = f.Call(args); err != nil {
				return err
			}
		}
		if err := out.set(row, result); err != nil {
			return err
		}
	}
	return nil
}

func (f *Function) arguments(input capi.DataChunk, rows int) ([]vector, error) {
	columns := make([]vector, capi.DataChunkGetColumnCount(input))
	for i := range columns {
		var want types.Type
		if i < len(f.Args) {
			want = f.Args[i]
		}
		var err error
		if columns[i], err = newVector(capi.VectorGetColumnType(capi.DataChunkGetVector(input, capi.IdxT(i))), want); err != nil {
			return nil, types.Errorf(types.InternalError, "argument %d of %s: %w", i+1, f.Name, err)
		}
	}
	return columns, attachAll(columns, input, rows)
}
