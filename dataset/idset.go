package dataset

import (
	"hash/maphash"

	"example.com/planner/trajectory"
)

// An idSet takes about a bit for each of consecutive integers, and a hash for each name.
type idSet map[uint64]uint64

var idSeed = maphash.MakeSeed()

// add reports whether id is new.
func (s idSet) add(id trajectory.ID) bool {
	var key uint64
	switch v := id.Value().(type) {
	case int64:
		key = uint64(v)
	case string:
		key = maphash.String(idSeed, v)
	}
	word, bit := s[key/64], uint64(1)<<(key%64)
	s[key/64] = word | bit
	return word&bit == 0
}
