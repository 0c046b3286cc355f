package delta

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/types"
)

// These are the protocol's own examples.
const (
	inlineVector = `"deletionVector":{"storageType":"i","pathOrInlineDv":"wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L","sizeInBytes":40,"cardinality":6}`
	relativeID   = "ab^-aqEH.-t@S}K{vb[*k^"
	relativeName = "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
)

// appendVector adds a vector to a file, and returns the member of an action that names it.
func appendVector(t *testing.T, file *[]byte, storage, place string, rows ...uint64) string {
	bitmap, err := roaring64.BitmapOf(rows...).ToBytes()
	must(t, err)
	data, offset := append(binary.LittleEndian.AppendUint32(nil, portableMagic), bitmap...), len(*file)
	*file = binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(*file, uint32(len(data))), data...), crc32.ChecksumIEEE(data))
	return fmt.Sprintf(`"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"offset":%d,"sizeInBytes":%d,"cardinality":%d}`, storage, place, offset, len(data), len(rows))
}

func TestDeletionVectors(t *testing.T) {
	table := newTable(t, featureProtocol(`"deletionVectors"`), plainMetadata, add("a"))
	file, elsewhere := []byte{vectorFileVersion}, filepath.Join(t.TempDir(), "d v.bin")
	relative := appendVector(t, &file, "u", relativeID, 1, 1<<33)
	absolute := appendVector(t, &file, "p", "file:"+filepath.Dir(elsewhere)+"/d%20v.bin", 2)
	empty := appendVector(t, &file, "u", relativeID)
	table.write(relativeName, string(file))
	must(t, os.WriteFile(elsewhere, file, 0o644))

	table.commit(1, add("a", inlineVector), remove("a"))
	table.commit(2, remove("a", inlineVector), add("a", relative))
	table.commit(3, add("a", absolute), remove("a", relative))
	table.commit(4, add("a", empty), remove("a", absolute))
	table.commit(5, remove("a", empty))
	for v, want := range []string{"0: a", "1: a[3 4 7 11 18 29]", "2: a[1 8589934592]", "3: a[2]", "4: a", "5:"} {
		table.has(asOf(v), want)
	}
	if read(t, table, asOf(0)).Files[0].Stamp != read(t, table, asOf(3)).Files[0].Stamp {
		t.Error("a deletion vector changes its file's stamp")
	}
}

func TestDamagedDeletionVectors(t *testing.T) {
	whole := []byte{vectorFileVersion}
	member := appendVector(t, &whole, "u", relativeID, 1, 5)
	withFile := func(content []byte, more ...string) table {
		table := newTable(t, featureProtocol(`"deletionVectors"`), plainMetadata, add("a", more...))
		table.write(relativeName, string(content))
		return table
	}
	for i := 1; i < len(whole); i++ {
		flipped := append([]byte(nil), whole...)
		flipped[i] ^= 4
		withFile(flipped, member).refuses(types.DataCorrupted, "fails its checksum")
	}
	withFile(whole[:len(whole)-1], member).refuses(types.DataCorrupted, "too short")
	withFile(append([]byte{2}, whole[1:]...), member).refuses(types.FeatureNotSupported, "format version 2")
	withFile(whole, member, `"stats":"{\"numRecords\":5}"`).refuses(types.DataCorrupted, "names row 5, but it has 5 rows")
	withFile(whole, member[:len(member)-2]+"3}").refuses(types.DataCorrupted, "has 2 rows, but the log says 3")
	withFile(whole, `"deletionVector":{"storageType":"x"}`).refuses(types.FeatureNotSupported, `storage type "x"`)
	withFile(whole, `"deletionVector":{"storageType":"u","pathOrInlineDv":"short"}`).refuses(types.DataCorrupted, "does not name")
	withFile(whole, `"deletionVector":{"storageType":"i","pathOrInlineDv":"0000000000","sizeInBytes":8}`).refuses(types.DataCorrupted, "magic")

	// A vector that was vacuumed matters only to the versions that have it.
	table := withFile(whole, member)
	table.remove(relativeName)
	table.refuses(types.UndefinedFile, relativeName)
	table.commit(1, remove("a", member), add("b"))
	table.has(now, "1: b")
}
