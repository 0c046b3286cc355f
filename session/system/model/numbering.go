package model

import (
	"hash/fnv"
	"math"
	"strings"
	"sync"
)

// firstNumbered is above every OID that Postgres reserves, and the database's.
const firstNumbered = 16385

// Numbering gives a server's objects their OIDs. An OID is a hash of the
// object's name, so it outlasts a restart; if two hashes meet, the object seen
// later takes the next free number. All are below 2^31, since some drivers
// read them as signed. The zero value is ready for concurrent use.
type Numbering struct {
	mu    sync.Mutex
	oids  map[object]uint32
	taken map[uint32]bool
}

// object is a schema, a table or view in it, or an index with its ID.
type object struct{ schema, name, index string }

// Relation returns the OID of a table or view.
func (n *Numbering) Relation(schema, name string) uint32 {
	return n.number(object{schema: schema, name: name})
}

// Row returns the OID of a row of a catalog table, given what tells it from the others.
func (n *Numbering) Row(table string, key ...string) uint32 {
	return n.number(object{name: table, index: strings.Join(key, "\x00")})
}

func (n *Numbering) number(o object) uint32 {
	n.mu.Lock()
	defer n.mu.Unlock()
	if oid, ok := n.oids[o]; ok {
		return oid
	}
	if n.oids == nil {
		n.oids, n.taken = map[object]uint32{}, map[uint32]bool{}
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(o.schema + "\x00" + o.name + "\x00" + o.index))
	for offset := hash.Sum32(); ; offset++ {
		if oid := firstNumbered + offset%(math.MaxInt32-firstNumbered); !n.taken[oid] {
			n.oids[o], n.taken[oid] = oid, true
			return oid
		}
	}
}
