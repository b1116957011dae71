package dataset

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	// trustedBytes is the largest decompressed size that is believed on one number's word.
	trustedBytes = 1 << 25
	// maxWindowBytes is the window of Zstandard's highest level.
	maxWindowBytes = 1 << 27
)

// checkZstd stops a frame that would make the decoder set aside more than size bytes, and reports whether it confirms that size.
func checkZstd(frame []byte, size int64) (confirmed bool) {
	var h zstd.Header
	if must(0, h.Decode(frame)); h.WindowSize > maxWindowBytes || h.HasFCS && h.FrameContentSize != uint64(size) {
		malformed("a compressed buffer of %d bytes claims another size", size)
	}
	return h.HasFCS
}

// checkFrame stops an LZ4 or Zstandard frame that may not hold size bytes, which Arrow's reader allocates before it looks.
func checkFrame(frame []byte, isZstd bool, size int64) {
	if size < 0 || size > maxBufferBytes {
		malformed("a compressed buffer claims %d bytes", size)
	}
	if size == 0 || isZstd && checkZstd(frame, size) || size <= trustedBytes {
		return
	}
	var r io.Reader = lz4.NewReader(bytes.NewReader(frame))
	if isZstd {
		decoder := must(zstd.NewReader(bytes.NewReader(frame)))
		defer decoder.Close()
		r = decoder
	}
	must(io.CopyN(io.Discard, r, size))
}
