package blob

import (
	"github.com/klauspost/compress/zstd"

	"example.com/planner/dataset/internal/damage"
)

const (
	// MaxBufferBytes is the largest decompressed buffer or page.
	MaxBufferBytes = 1 << 30
	// maxWindowBytes is the window of Zstandard's highest level.
	maxWindowBytes = 1 << 27
)

// CheckZstd stops a frame that would make the decoder set aside more than size bytes, and reports whether it confirms that size.
func CheckZstd(frame []byte, size int64) (confirmed bool) {
	var h zstd.Header
	if damage.Check(h.Decode(frame)); h.WindowSize > maxWindowBytes || h.HasFCS && h.FrameContentSize != uint64(size) {
		damage.Malformed("a compressed buffer of %d bytes claims another size", size)
	}
	return h.HasFCS
}
