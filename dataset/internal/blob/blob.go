// Package blob reads a file, a pipe or a compressed file alike, and checks the sizes that a format claims against it.
package blob

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/internal/memory"
)

// A Blob is the bytes of one file, to be read at any offset, any number of times.
type Blob struct {
	io.ReaderAt
	Path string
	Size int64
}

// smallBytes is the size up to which a file is read at once.
const smallBytes = 1 << 15

// Open opens a file, or standard input for "-". Pipes and compressed files are spooled. A file that is
// alone stays open until its blob is collected. One of many is opened for each read, and holds no descriptor.
func Open(path string, alone bool) (*Blob, error) {
	if path == "-" {
		return spoolPipe("standard input", os.Stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	b := &Blob{reopened(path), path, info.Size()}
	switch {
	case !info.Mode().IsRegular():
		pipe, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = pipe.Close() }()
		return spoolPipe(path, pipe)
	case b.Size <= smallBytes:
		var data []byte
		data, err = os.ReadFile(path)
		b.ReaderAt, b.Size = bytes.NewReader(data), int64(len(data))
	case alone:
		b.ReaderAt, err = os.Open(path)
	default:
		_, err = b.ReadAt(make([]byte, 1), 0) // so that a lack of permission is not taken for damage
	}
	if err != nil {
		return nil, err
	}
	return b.inflated()
}

type reopened string

func (path reopened) ReadAt(p []byte, offset int64) (int, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	n, err := file.ReadAt(p, offset)
	_ = file.Close()
	return n, err
}

// spool copies a stream to a nameless temporary file, which goes when the blob does.
func spool(name string, r io.Reader) (*Blob, error) {
	file, err := os.CreateTemp("", "planner-")
	if err != nil {
		return nil, fmt.Errorf("%s: no room to buffer it: %w", name, err)
	}
	_ = os.Remove(file.Name())
	size, err := io.Copy(file, r)
	if errors.As(err, new(*os.PathError)) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err != nil {
		return nil, &damage.Error{Path: name, Cause: err}
	}
	return &Blob{file, name, size}, nil
}

func spoolPipe(name string, r io.Reader) (*Blob, error) {
	b, err := spool(name, r)
	if err != nil {
		return nil, err
	}
	return b.inflated()
}

// inflated unpacks a file that is compressed with gzip or Zstandard.
func (b *Blob) inflated() (*Blob, error) {
	const maxWindowBytes = 1 << 27 // that of Zstandard's highest level
	var r io.Reader
	var err error
	switch {
	case b.StartsWith("\x1f\x8b"):
		r, err = gzip.NewReader(b.Stream())
	case b.StartsWith("\x28\xb5\x2f\xfd"):
		r, err = zstd.NewReader(b.Stream(), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
	default:
		return b, nil
	}
	if err != nil {
		return nil, &damage.Error{Path: b.Path, Cause: err}
	}
	return spool(b.Path, r)
}

// Of returns a blob of bytes in memory.
func Of(name string, data []byte) *Blob { return &Blob{bytes.NewReader(data), name, int64(len(data))} }

// MaxBufferBytes is the largest decompressed buffer, page or workbook.
const MaxBufferBytes = 1 << 30

// CanHold reports whether the file could hold a buffer of some size, if need be compressed.
func (b *Blob) CanHold(size int64) bool {
	const bestRatio = 1 << 15 // Zstandard stores 128 KiB of one byte in 4
	return size <= max(2*b.Size, min(bestRatio*b.Size, MaxBufferBytes))
}

// TooLargeError reports a buffer that the file cannot hold.
func (b *Blob) TooLargeError(size int64) error {
	return fmt.Errorf("%s: it claims a buffer of %d bytes; if it is not damaged, write it in smaller batches",
		b.Path, size)
}

func (b *Blob) Stream() *io.SectionReader { return io.NewSectionReader(b, 0, b.Size) }

// Head returns up to n bytes from the start.
func (b *Blob) Head(n int) []byte {
	p := make([]byte, n)
	n, _ = b.ReadAt(p, 0)
	return p[:n]
}

func (b *Blob) StartsWith(magic string) bool { return bytes.Equal(b.Head(len(magic)), []byte(magic)) }

// Spare holds the buffers of BytesAt that their users have finished with.
var Spare memory.Pool[byte]

// BytesAt and Footer are for decoders that run under damage.Catch.
func (b *Blob) BytesAt(offset, n int64) []byte {
	if offset < 0 || n < 0 || n > b.Size || offset > b.Size-n {
		damage.Malformed("it has %d bytes, and refers to %d more at byte %d", b.Size, n, offset)
	}
	p := Spare.Get(int(n))
	if n > 0 {
		damage.Must(b.ReadAt(p, offset))
	}
	return p
}

// LengthBytes is the size of the length that goes with Arrow's metadata.
const LengthBytes = 4

// Footer returns the metadata of a file that ends with it, its length and magic.
func (b *Blob) Footer(magic string) []byte {
	end := b.Size - int64(LengthBytes+len(magic))
	tail := b.BytesAt(end, b.Size-end)
	if string(tail[LengthBytes:]) != magic {
		damage.Malformed("its footer is missing")
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	return b.BytesAt(end-size, size)
}
