package arrowfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
)

// trustedBytes is the largest decompressed size that is believed on one number's word.
const trustedBytes = 1 << 25

// zstdDecoder is shared. The Arrow module would make one for each call, which takes longer than a small batch does.
var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	return damage.Must(zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0)))
})

// inflate decompresses the buffers of a body, and changes their offsets and sizes to match.
// A buffer that is not empty begins with its size, or with -1 if it is stored as it is.
func inflate(packed []byte, buffers []int64, codec int, room *mem.Loan) []byte {
	frames, stored := make([][]byte, len(buffers)/2), make([]bool, len(buffers)/2)
	var total int64
	for i := range frames {
		var size int64
		if data := packed[buffers[2*i]:][:buffers[2*i+1]]; len(data) > 0 {
			frames[i], size = data[8:], int64(binary.LittleEndian.Uint64(data))
		}
		if stored[i] = size == uncompressed; stored[i] {
			size = int64(len(frames[i]))
		} else if size != 0 {
			checkFrame(frames[i], codec, size)
		}
		buffers[2*i], buffers[2*i+1], total = total, size, total+size
	}
	const slack = 16 // lets the Zstandard decoder copy in whole words
	body := room.Allocate(int(total) + slack)
	for i, frame := range frames {
		switch dst := body[buffers[2*i]:][:buffers[2*i+1]]; {
		case stored[i] || len(dst) == 0:
			copy(dst, frame)
		case codec == lz4Codec:
			r := lz4.NewReader(bytes.NewReader(frame))
			damage.Must(io.ReadFull(r, dst))
			r.Reset(nil) // gives its buffers back
		case len(damage.Must(zstdDecoder().DecodeAll(frame, dst[:0]))) != len(dst):
			damage.Malformed("a compressed buffer of %d bytes has another size", len(dst))
		}
	}
	return body
}

// checkFrame stops a frame that may not hold size bytes, before room is made for them.
func checkFrame(frame []byte, codec int, size int64) {
	if size < 0 || size > blob.MaxBufferBytes {
		damage.Malformed("a compressed buffer claims %d bytes", size)
	}
	if codec == zstdCodec && blob.CheckZstd(frame, size) || size <= trustedBytes {
		return
	}
	var r io.Reader = lz4.NewReader(bytes.NewReader(frame))
	if codec == zstdCodec {
		decoder := damage.Must(zstd.NewReader(bytes.NewReader(frame)))
		defer decoder.Close()
		r = decoder
	}
	damage.Must(io.CopyN(io.Discard, r, size))
}
