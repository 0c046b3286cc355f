package main

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/tests/hivetest"
)

// door lists the partitions of the grid that a filter chooses, and passes on the location of each.
type door func(filter string, take func(location string)) error

func (r *rig) sqlDoor(s *server) door {
	return func(filter string, take func(string)) error {
		if filter != "" {
			filter = ", filter => $$" + filter + "$$"
		}
		return s.Stream(r.ctx, "SELECT location, * FROM dowser.partitions('"+gridTable+"'"+filter+")", func(cells [][]byte) { take(string(cells[0])) })
	}
}

func (r *rig) thriftDoor(c *hivetest.Client) door {
	return func(filter string, take func(string)) error {
		method, args := "get_partitions", thrift.TStruct(&hms.ThriftHiveMetastoreGetPartitionsArgs{DbName: "default", TblName: gridTable, MaxParts: -1})
		if filter != "" {
			method, args = "get_partitions_by_filter", &hms.ThriftHiveMetastoreGetPartitionsByFilterArgs{DbName: "default", TblName: gridTable, Filter: filter, MaxParts: -1}
		}
		_, err := c.Client_().Call(r.ctx, method, args, &partitionReply{take: take})
		return err
	}
}

// partitionReply reads a list of partitions one at a time. The generated client would hold gigabytes of them.
type partitionReply struct {
	thrift.TStruct
	take func(location string)
}

// Read implements thrift.TStruct, for the binary protocol, in which nothing marks where a struct begins or a field ends.
func (p *partitionReply) Read(ctx context.Context, in thrift.TProtocol) error {
	_, _, field, err := in.ReadFieldBegin(ctx)
	if err != nil {
		return err
	}
	if field != 0 {
		var failure hms.MetaException
		err := failure.Read(ctx, in)
		return fmt.Errorf("the metastore refused: %s (%w)", failure.Message, err)
	}
	_, count, err := in.ReadListBegin(ctx)
	for ; err == nil && count > 0; count-- {
		var partition hms.Partition
		if err = partition.Read(ctx, in); err == nil {
			p.take(partition.GetSd().GetLocation())
		}
	}
	if err == nil {
		_, _, _, err = in.ReadFieldBegin(ctx)
	}
	return err
}

// list times the listing of a patch, and checks it by count and checksum.
func (d door) list(p patch) (float64, error) {
	var count int
	var sum uint32
	seconds, err := timed(func() error {
		return d(p.filter, func(location string) {
			_, name, _ := strings.Cut(location, "/"+gridTable+"/")
			count, sum = count+1, sum+crc32.ChecksumIEEE([]byte(name))
		})
	})
	for i := range p.size() {
		sum -= crc32.ChecksumIEEE([]byte(nameOf(p.day+i/p.shops, p.shop+i%p.shops)))
	}
	if err == nil && (count != p.size() || sum != 0) {
		err = fmt.Errorf("the filter %q gave %d partitions, which are not the %d that it should", p.filter, count, p.size())
	}
	return seconds, err
}

// filters is a side whose run is the mean of so many random filters. Every side draws the same ones.
func (d door) filters(draw func(*rand.Rand) patch, perRun int) func(run int) (float64, error) {
	return func(run int) (mean float64, err error) {
		dice := rand.New(rand.NewPCG(uint64(run), 0))
		for range perRun {
			seconds, err := d.list(draw(dice))
			if err != nil {
				return 0, err
			}
			mean += seconds / float64(perRun)
		}
		return mean, nil
	}
}
