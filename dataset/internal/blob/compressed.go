package blob

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"example.com/planner/dataset/internal/damage"
)

const (
	// MaxBufferBytes is the largest decompressed buffer or page.
	MaxBufferBytes = 1 << 30
	// trustedBytes is the largest decompressed size that is believed on one number's word.
	trustedBytes = 1 << 25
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

// CheckFrame stops an LZ4 or Zstandard frame that may not hold size bytes, which Arrow's reader allocates before it looks.
func CheckFrame(frame []byte, isZstd bool, size int64) {
	if size < 0 || size > MaxBufferBytes {
		damage.Malformed("a compressed buffer claims %d bytes", size)
	}
	if size == 0 || isZstd && CheckZstd(frame, size) || size <= trustedBytes {
		return
	}
	var r io.Reader = lz4.NewReader(bytes.NewReader(frame))
	if isZstd {
		decoder := damage.Must(zstd.NewReader(bytes.NewReader(frame)))
		defer decoder.Close()
		r = decoder
	}
	damage.Must(io.CopyN(io.Discard, r, size))
}
