package dataset

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// zstdDecoders never grow their destination, and refuse windows larger than the highest compression level uses.
var zstdDecoders = sync.Pool{New: func() any {
	return must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(1<<27)))
}}

// inflateZstd decompresses a frame of exactly dst's size.
func inflateZstd(dst, frame []byte) {
	decoder := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(decoder)
	out := must(decoder.DecodeAll(frame, dst[:0:len(dst)]))
	if len(out) != len(dst) {
		malformed("a compressed buffer has %d bytes of %d", len(out), len(dst))
	}
	copy(dst, out) // nothing to do unless the decoder moved it
}

// inflatePart decompresses just enough of a frame to fill dst, after skipping some bytes.
func inflatePart(dst []byte, codec ipcCodec, frame []byte, skip int) {
	var r io.Reader
	switch codec {
	case lz4Frame:
		decoder := lz4.NewReader(bytes.NewReader(frame))
		defer decoder.Reset(nil) // returns its block to the library's pool
		r = decoder
	case zstdFrame:
		decoder := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(decoder)
		defer func() { _ = decoder.Reset(nil) }() // gives back what DecodeAll will need
		r = must(decoder, decoder.Reset(bytes.NewReader(frame)))
	default:
		malformed("it uses the unknown compression %d", codec)
	}
	must(io.CopyN(io.Discard, r, int64(skip)))
	must(io.ReadFull(r, dst))
}
