package metastore

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// home returns where a partition lies by default.
func (t *table) home(values []string) string {
	if location := t.form.Options[locationOption]; location != "" {
		return below(t.shownLocation(location), t.nameOf(values))
	}
	return ""
}

// keepPartition writes into a partition what a client sent. One that saw only part of the table changes no more than that part.
func (t *table) keepPartition(p *catalog.Partition, sent *hms.Partition) (err error) {
	if err := t.checkValues(sent.Values); err != nil {
		return err
	}
	if location := valueOf(sent.Sd).Location; location != "" && location != t.shownLocation(p.Location) {
		p.Location = t.shownLocation(location)
	}
	p.Values, p.Location = sent.Values, cmp.Or(p.Location, t.home(sent.Values))
	own := ownStorage(sent.Sd, t.form.Hive.Storage)
	if !t.narrowed && !isNative(t.record) {
		p.Storage = own
	} else if own != nil && p.Storage == nil && (own.SerDe != t.form.Hive.Storage.SerDe || own.InputFormat != t.form.Hive.Storage.InputFormat) {
		return invalid("a partition of table %s must have the table's format", t.record.Name)
	}
	p.Properties, err = t.amended(p.Properties, t.shown(p.Properties), t.stamped(sent.Parameters))
	return err
}

// add registers all of some partitions or none, makes their folders, and returns those that are new.
func (h *Handler) add(ctx context.Context, database, name string, sent []*hms.Partition, ifNotExists bool) (_ []*hms.Partition, err error) {
	defer creating.raise(&err)
	t, err := h.open(ctx, database, name)
	if err != nil {
		return nil, reworded(err, types.UndefinedTable, "Unable to add partitions because database or table %s.%s does not exist", database, name)
	}
	parts := make([]catalog.Partition, len(sent))
	for i, p := range sent {
		if !strings.EqualFold(p.TableName, name) {
			return nil, types.Errorf(types.InvalidParameterValue, "Partition does not belong to target table %s.%s", database, name)
		}
		if err := t.keepPartition(&parts[i], p); err != nil {
			return nil, err
		}
		parts[i].Created = t.created(p.CreateTime)
	}
	if t.registered() {
		parts, err = t.AddPartitions(ctx, t.record.FullName(), parts, ifNotExists)
	} else {
		parts, err = t.addFolders(parts)
	}
	if types.CodeOf(err) == types.DuplicateObject {
		return nil, types.Errorf(types.DuplicateObject, "Partition already exists: %w", err)
	}
	for i := 0; i < len(parts) && err == nil && t.registered(); i++ {
		err = t.makeFolder(parts[i].Location)
	}
	if err != nil {
		return nil, err
	}
	return t.partitionsInHive(parts)
}

// addFolders lets an engine announce the folders that it writes to a table whose partitions are its folders. There is nothing to keep.
func (t *table) addFolders(parts []catalog.Partition) ([]catalog.Partition, error) {
	for _, p := range parts {
		if !strings.EqualFold(string(t.Lake.PlaceOf(p.Location)), string(t.Lake.PlaceOf(t.home(p.Values)))) {
			return nil, define.RequireRegistered(t.record)
		}
	}
	return parts, t.rights.Require(catalog.Insert, t.record)
}

// AddPartitions registers partitions of one table, and counts them.
func (h *Handler) AddPartitions(ctx context.Context, sent []*hms.Partition) (int32, error) {
	if len(sent) == 0 {
		return 0, nil
	}
	added, err := h.add(ctx, qualify(sent[0].CatName, sent[0].DbName), sent[0].TableName, sent, false)
	return int32(len(added)), err
}

// AddPartitionsReq is AddPartitions, which may pass over those that exist.
func (h *Handler) AddPartitionsReq(ctx context.Context, request *hms.AddPartitionsRequest) (*hms.AddPartitionsResult_, error) {
	r := valueOf(request)
	added, err := h.add(ctx, qualify(r.CatName, r.DbName), r.TblName, r.Parts, r.IfNotExists)
	if !r.NeedResult_ {
		added = nil
	}
	return &hms.AddPartitionsResult_{Partitions: added}, err
}

// AddPartition registers one.
func (h *Handler) AddPartition(ctx context.Context, sent *hms.Partition) (*hms.Partition, error) {
	p := valueOf(sent)
	added, err := h.add(ctx, qualify(p.CatName, p.DbName), p.TableName, []*hms.Partition{&p}, false)
	if err != nil {
		return nil, err
	}
	return added[0], nil
}

// AppendPartition registers one at its default location.
func (h *Handler) AppendPartition(ctx context.Context, database, name string, values []string) (*hms.Partition, error) {
	return h.AddPartition(ctx, &hms.Partition{DbName: database, TableName: name, Values: values})
}

// AppendPartitionByName is AppendPartition.
func (h *Handler) AppendPartitionByName(ctx context.Context, database, name, partition string) (*hms.Partition, error) {
	t, err := h.open(ctx, database, name)
	if creating.raise(&err); err != nil {
		return nil, err
	}
	return h.AppendPartition(ctx, database, name, t.valuesOf(partition))
}

// AlterPartitions replaces partitions, one after another. It first checks that all exist.
func (h *Handler) AlterPartitions(ctx context.Context, database, name string, sent []*hms.Partition) (err error) {
	defer altering.raise(&err)
	if slices.Contains(sent, nil) {
		return lacks("partition")
	}
	t, err := h.open(ctx, database, name)
	if err != nil {
		return err
	}
	var figures []catalog.Statistic
	for _, s := range sent {
		p, err := t.partition(ctx, s.Values)
		if err != nil {
			return err
		}
		place := t.Lake.PlaceOf(p.Location)
		if err := t.keepPartition(&p, s); err != nil {
			return err
		}
		if !t.registered() {
			if t.Lake.PlaceOf(p.Location) != place {
				return define.RequireRegistered(t.record)
			}
			body, _ := json.Marshal(p.Properties) // They are only text.
			figures = append(figures, catalog.Statistic{Partition: p.Values, Body: body})
		}
	}
	if figures != nil {
		return t.PutStatistics(ctx, t.record.FullName(), figures)
	}
	for i := 0; i < len(sent) && err == nil; i++ {
		err = t.AlterPartition(ctx, t.record.FullName(), sent[i].Values, func(p *catalog.Partition) error { return t.keepPartition(p, sent[i]) })
	}
	return err
}
