package dataset

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
)

// byteStreamSplit is an encoding that the library does not name.
const byteStreamSplit = parquet.Encoding(9)

// A page is the encoded values of a data or dictionary page.
type page struct {
	encoding parquet.Encoding
	data     []byte
}

func (p page) unsupported() error {
	return unsupportedError(fmt.Sprintf("a column has the encoding %d, which cannot be read; if it is not damaged, write it with default settings", p.encoding))
}

// fixedValues returns n values laid out as the leaf's scalar.
func (p page) fixedValues(leaf parquetLeaf, n int) []byte {
	data, width := p.data[:len(p.data):len(p.data)], leaf.scalar.width
	switch {
	case leaf.physical == parquet.Types.Boolean:
		values := make([]byte, n)
		if p.encoding == parquet.Encodings.RLE {
			unpackRuns(values, data[4:], 1)
		} else {
			unpackBits(values, data, 1)
		}
		return values
	case leaf.physical == parquet.Types.Int96:
		return int96Nanoseconds(data[:12*n])
	case p.encoding == parquet.Encodings.Plain:
		data = data[:n*width]
	case p.encoding == byteStreamSplit:
		data = interleaveBytes(data[:n*width], width)
	case p.encoding == parquet.Encodings.DeltaBinaryPacked:
		values, _ := unpackDeltas(data, n)
		data = make([]byte, 0, 8*n+8)
		for _, v := range values {
			data = binary.LittleEndian.AppendUint64(data, uint64(v))[:len(data)+width]
		}
	default:
		panic(p.unsupported())
	}
	if leaf.physical == parquet.Types.FixedLenByteArray && leaf.scalar.class == decimal {
		data = slices.Clone(data)
		for value := range slices.Chunk(data, width) {
			slices.Reverse(value)
		}
	}
	return data
}

// int96Nanoseconds converts Spark's old timestamps: nanoseconds of the day, then the Julian day.
func int96Nanoseconds(data []byte) []byte {
	const unixEpochDay = 2440588
	var times []int64
	for v := range slices.Chunk(data, 12) {
		times = append(times, (int64(binary.LittleEndian.Uint32(v[8:]))-unixEpochDay)*86400e9+int64(binary.LittleEndian.Uint64(v)))
	}
	return bytesOf(times)
}

// interleaveBytes undoes a layout that has all first bytes, then all second bytes, and so on.
func interleaveBytes(streams []byte, width int) []byte {
	data, n := make([]byte, len(streams)), len(streams)/width
	for k := range width {
		for i, b := range streams[k*n:][:n] {
			data[i*width+k] = b
		}
	}
	return data
}

func (p page) texts(n int) []string {
	texts := make([]string, n)
	var prefixes, lengths []int64
	data := p.data
	switch p.encoding {
	case parquet.Encodings.Plain:
		for i := range texts {
			var text []byte
			text, data = cutSized(data)
			texts[i] = string(text)
		}
		return texts
	case parquet.Encodings.DeltaByteArray:
		prefixes, data = unpackDeltas(data, n)
	case parquet.Encodings.DeltaLengthByteArray:
	default:
		panic(p.unsupported())
	}
	lengths, data = unpackDeltas(data, n)
	rest := string(data)
	for i, length := range lengths {
		if texts[i], rest = rest[:length], rest[length:]; prefixes != nil && i > 0 {
			texts[i] = texts[i-1][:prefixes[i]] + texts[i]
		}
	}
	return texts
}

func cutVarint(data []byte) (uint64, []byte) {
	v, n := binary.Uvarint(data)
	if n <= 0 {
		malformed("a page ends early")
	}
	return v, data[n:]
}

func cutZigzag(data []byte) (int64, []byte) {
	v, rest := cutVarint(data)
	return int64(v>>1) ^ -int64(v&1), rest
}

// unpackRuns decodes the hybrid of repeated and bit-packed runs that levels and indices use.
func unpackRuns[T uint8 | uint32](dst []T, data []byte, width int) {
	if width > 32 {
		malformed("a page has indices of %d bits", width)
	}
	for len(dst) > 0 {
		var head uint64
		head, data = cutVarint(data)
		length := int(min(head>>1, 1<<31))
		if head&1 == 1 {
			n := min(8*length, len(dst))
			unpackBits(dst[:n], data, width)
			dst, data = dst[n:], data[min(length*width, len(data)):]
			continue
		}
		var value T
		for i := range (width + 7) / 8 {
			value |= T(uint32(data[i]) << (8 * i))
		}
		run := dst[:min(length, len(dst))]
		for i := range min(len(run), 16) {
			run[i] = value
		}
		for done := 16; done < len(run); done *= 2 {
			copy(run[done:], run[:done])
		}
		dst, data = dst[len(run):], data[(width+7)/8:]
	}
}

// unpackBits reads values of up to 64 bits, packed from the least significant bit.
func unpackBits[T uint8 | uint32 | int64](dst []T, data []byte, width int) {
	if width > 64 || len(dst)*width > 8*len(data) {
		malformed("a page ends early")
	}
	mask, i := uint64(1)<<width-1, 0
	if bytes, ok := any(dst).([]uint8); ok && width == 1 { // the levels of a column with nulls
		for ; i+8 <= len(dst); i += 8 {
			spread := uint64(data[i/8]) * 0x0101010101010101 & 0x8040201008040201
			binary.LittleEndian.PutUint64(bytes[i:], (spread+0x7f7f7f7f7f7f7f7f)>>7&0x0101010101010101)
		}
	} else if width <= 56 {
		for bit := 0; i < len(dst) && bit>>3+8 <= len(data); i, bit = i+1, bit+width {
			dst[i] = T(binary.LittleEndian.Uint64(data[bit>>3:]) >> (bit & 7) & mask)
		}
	}
	for ; i < len(dst); i++ { // the last few, and those that span nine bytes
		var word [9]byte
		copy(word[:], data[i*width/8:])
		shift := i * width % 8
		dst[i] = T((binary.LittleEndian.Uint64(word[:])>>shift | uint64(word[8])<<(64-shift)) & mask)
	}
}

// unpackDeltas decodes n integers stored as differences, in blocks that have a least difference and miniblocks of one width.
func unpackDeltas(data []byte, n int) (values []int64, rest []byte) {
	var sizes [3]uint64
	for i := range sizes {
		sizes[i], data = cutVarint(data)
	}
	block, miniblocks, total := int(sizes[0]), int(sizes[1]), int(sizes[2])
	if total != n || n == 0 || miniblocks <= 0 || block < miniblocks || block > MaxValues {
		malformed("a page of differences has a faulty header")
	}
	values = make([]int64, n)
	values[0], data = cutZigzag(data)
	for at := 1; at < n; {
		var least int64
		least, data = cutZigzag(data)
		widths := data[:miniblocks:len(data)]
		data = data[miniblocks:]
		for _, width := range widths {
			if at == n {
				break
			}
			end := min(at+block/miniblocks, n)
			unpackBits(values[at:end], data, int(width))
			for ; at < end; at++ {
				values[at] += values[at-1] + least
			}
			data = data[min(block/miniblocks*int(width)/8, len(data)):]
		}
	}
	return values, data
}
