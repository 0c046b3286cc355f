package metastore

import (
	"context"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// drop forgets partitions. With deleteData their files go too, if they lie in the folder of a managed table.
func (t *table) drop(ctx context.Context, parts []catalog.Partition, deleteData bool, request *hms.EnvironmentContext) error {
	filters := mapped(parts, func(p catalog.Partition) *catalog.PartitionFilter { return catalog.WithValues(t.record, p.Values...) })
	if _, err := t.DropPartitions(ctx, t.record.FullName(), catalog.Or(filters...)); err != nil || !deleteData {
		return err
	}
	places, err := t.ownFolders(ctx, parts)
	if err != nil {
		return err
	}
	folder := t.folderOf(t.record)
	allAlone, err := t.isAlone(ctx, t.record, folder)
	for i := 0; i < len(parts) && err == nil; i++ {
		place := places[i]
		switch {
		case place == "":
			continue
		case allAlone:
			err = t.Lake.Discard(ctx, place, purges(t.record, request))
		default:
			err = t.discard(ctx, t.record, place, request)
		}
		for outer := range place.Outwards {
			if inside(outer, folder) && outer != place {
				t.Lake.RemoveIfEmpty(outer)
			}
		}
	}
	return err
}

// DropPartitionWithEnvironmentContext drops the partition with some values.
func (h *Handler) DropPartitionWithEnvironmentContext(ctx context.Context, database, name string, values []string, deleteData bool, request *hms.EnvironmentContext) (_ bool, err error) {
	defer reading.raise(&err)
	t, err := h.open(ctx, database, name)
	if err != nil {
		return false, err
	}
	p, err := t.partition(ctx, values)
	if err != nil {
		return false, err
	}
	return true, t.drop(ctx, []catalog.Partition{p}, deleteData, request)
}

// DropPartitionByNameWithEnvironmentContext drops the partition with a name.
func (h *Handler) DropPartitionByNameWithEnvironmentContext(ctx context.Context, database, name, partition string, deleteData bool, request *hms.EnvironmentContext) (bool, error) {
	_, err := h.DropPartitionsReq(ctx, &hms.DropPartitionsRequest{
		DbName: database, TblName: name, Parts: &hms.RequestPartsSpec{Names: []string{partition}}, DeleteData: &deleteData, EnvironmentContext: request,
	})
	return err == nil, err
}

// DropPartitionsReq drops all the partitions that are named, or none.
func (h *Handler) DropPartitionsReq(ctx context.Context, request *hms.DropPartitionsRequest) (_ *hms.DropPartitionsResult_, err error) {
	defer reading.raise(&err)
	r := valueOf(request)
	asked := valueOf(r.Parts)
	if len(asked.Exprs) > 0 {
		return nil, types.Errorf(types.FeatureNotSupported, "partitions can be dropped by name, and not by Hive's serialized expressions")
	}
	t, err := h.open(ctx, qualify(r.CatName, r.DbName), r.TblName)
	if err != nil {
		return nil, err
	}
	parts, err := t.collect(ctx, t.named(asked.Names))
	if err != nil {
		return nil, err
	}
	if len(parts) < len(asked.Names) && !r.IfExists {
		return nil, types.Errorf(types.UndefinedObject, "Some partitions to drop are missing")
	}
	reply := &hms.DropPartitionsResult_{}
	if r.NeedResult_ {
		if reply.Partitions, err = t.partitionsInHive(parts); err != nil {
			return nil, err
		}
	}
	return reply, t.drop(ctx, parts, valueOf(r.DeleteData), r.EnvironmentContext)
}
