package session

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/session/system"
	"github.com/dowser/dowser/types"
)

func init() {
	table, partition := procedureParameter{name: "table_name"}, procedureParameter{name: "partition"}
	location := procedureParameter{name: "location", optional: true}
	properties := procedureParameter{name: "properties", kind: types.JSONB, optional: true}
	ifNotExists := procedureParameter{name: "if_not_exists", kind: types.Bool, fallback: "false"}

	procedures["add_partition"] = onPartitions("added", (*Session).addPartition, table, partition, location, properties, ifNotExists)
	procedures["add_partitions"] = onPartitions("added", (*Session).addPartitions, table, procedureParameter{name: "partitions", kind: types.JSONB}, ifNotExists)
	procedures["alter_partition"] = onPartitions("altered", (*Session).alterPartition, table, partition, location, properties)
	procedures["drop_partitions"] = onPartitions("dropped", (*Session).dropPartitions, table, procedureParameter{name: "filter"})
	tableFunctions["partitions"] = tableFunction{
		params: []types.Field{{Name: "table_name", Type: types.Of(types.Text)}, {Name: "filter", Type: types.Of(types.Text)}},
		fields: system.PartitionFields,
		stream: (*Session).listPartitions,
	}
}

// onPartitions makes a procedure that takes the name of a table first, and returns a count.
func onPartitions(counted string, run func(*Session, context.Context, *catalog.Table, []types.Value) (int64, error), parameters ...procedureParameter) procedure {
	rows := func(s *Session, ctx context.Context, args []types.Value) (types.Table, error) {
		t, err := s.tableNamed(ctx, args[0].Str())
		if err != nil {
			return nil, err
		}
		if err := define.RequireRegistered(t); err != nil {
			return nil, err
		}
		count, err := run(s, ctx, t, args[1:])
		return types.Table{{types.NewInt(types.Int8, count)}}, err
	}
	return procedure{parameters: parameters, columns: []types.Field{{Name: counted, Type: types.Of(types.Int8)}}, rows: rows}
}

func (s *Session) tableNamed(ctx context.Context, text string) (*catalog.Table, error) {
	name, err := s.parseName(text)
	if err != nil {
		return nil, err
	}
	return s.findTable(ctx, name)
}

// askedPartition is an element of the list that dowser.add_partitions takes. A string is a name alone.
type askedPartition struct {
	Name       string             `json:"name"`
	Location   string             `json:"location"`
	Properties map[string]*string `json:"properties"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (a *askedPartition) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &a.Name)
	}
	type fields askedPartition
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(a))
}

// askedIn reads the arguments partition, location and properties.
func askedIn(args []types.Value) (askedPartition, error) {
	asked := askedPartition{Name: args[0].Str(), Location: args[1].Str()}
	if !args[2].IsNull() && json.Unmarshal([]byte(args[2].Str()), &asked.Properties) != nil {
		return asked, types.Errorf(types.InvalidParameterValue, `argument "properties" must be an object whose values are strings or null`)
	}
	return asked, nil
}

func (a *askedPartition) applyTo(p *catalog.Partition) {
	p.Location = cmp.Or(a.Location, p.Location)
	for key, value := range a.Properties {
		p.Properties = define.WithProperty(p.Properties, key, value)
	}
}

func (s *Session) addPartition(ctx context.Context, t *catalog.Table, args []types.Value) (int64, error) {
	asked, err := askedIn(args)
	if err != nil {
		return 0, err
	}
	return s.registerPartitions(ctx, t, []askedPartition{asked}, args[3].Bool())
}

func (s *Session) addPartitions(ctx context.Context, t *catalog.Table, args []types.Value) (int64, error) {
	var asked []askedPartition
	if err := json.Unmarshal([]byte(args[0].Str()), &asked); err != nil {
		return 0, types.Errorf(types.InvalidParameterValue, `argument "partitions" must be an array of names, or of objects with a name, a location and properties`).
			WithDetail(strings.TrimPrefix(err.Error(), "json: "))
	}
	return s.registerPartitions(ctx, t, asked, args[1].Bool())
}

func (s *Session) registerPartitions(ctx context.Context, t *catalog.Table, asked []askedPartition, ifNotExists bool) (_ int64, err error) {
	if err := s.requireInsert(ctx, t); err != nil {
		return 0, err
	}
	parts := make([]catalog.Partition, len(asked))
	for i := range asked {
		if parts[i].Values, err = t.PartitionNamed(asked[i].Name); err != nil {
			return 0, err
		}
		asked[i].applyTo(&parts[i])
	}
	added, err := s.editor().AddPartitions(ctx, t.FullName(), parts, ifNotExists)
	return int64(len(added)), err
}

// requireInsert comes before the reading of a partition's name, whose errors would tell the table's columns.
func (s *Session) requireInsert(ctx context.Context, t *catalog.Table) error {
	state, err := s.services.Catalog.State(ctx)
	if err != nil {
		return err
	}
	return define.RequireOnPartitions(state.Rights(s.actor()), catalog.Insert, t)
}

func (s *Session) alterPartition(ctx context.Context, t *catalog.Table, args []types.Value) (int64, error) {
	asked, err := askedIn(args)
	if err = cmp.Or(s.requireInsert(ctx, t), err); err != nil {
		return 0, err
	}
	values, err := t.PartitionNamed(asked.Name)
	if err != nil {
		return 0, err
	}
	return 1, s.editor().AlterPartition(ctx, t.FullName(), values, func(p *catalog.Partition) error {
		asked.applyTo(p)
		return nil
	})
}

func (s *Session) dropPartitions(ctx context.Context, t *catalog.Table, args []types.Value) (int64, error) {
	state, err := s.services.Catalog.State(ctx)
	if err != nil {
		return 0, err
	}
	rights := state.Rights(s.actor())
	filter, err := s.partitionFilter(t, func(column string) bool { return rights.CanColumn(catalog.Select, t, column) }, args[0].Str())
	if err = cmp.Or(rights.Require(catalog.Delete, t), err); err != nil {
		return 0, err
	}
	return s.editor().DropPartitions(ctx, t.FullName(), filter)
}

func (s *Session) listPartitions(ctx context.Context, args []types.Value) (iter.Seq2[types.Batch, error], error) {
	if args[0].IsNull() {
		return nil, types.Errorf(types.NullValueNotAllowed, `argument "table_name" must not be null`)
	}
	t, err := s.tableNamed(ctx, args[0].Str())
	if err != nil {
		return nil, err
	}
	listing, err := s.editor().Listing(ctx, t.FullName())
	if err != nil {
		return nil, err
	}
	var filter *catalog.PartitionFilter
	if !args[1].IsNull() {
		filter, err = s.partitionFilter(listing.Table, func(string) bool { return true }, args[1].Str())
	}
	return system.PartitionRows(ctx, listing, filter), err
}
