package dataset

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
)

// A blob is the bytes of one file, to be read at any offset, any number of times.
type blob struct {
	io.ReaderAt
	path string
	size int64
}

// openBlob opens a file, or standard input for "-". Pipes and gzip files are spooled.
func openBlob(path string) (*blob, error) {
	if path == "-" {
		return spoolPipe("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return spoolPipe(path, file)
	}
	return (&blob{reopened(path), path, info.Size()}).inflated()
}

// reopened opens its file for each read, so that a log of many files holds no descriptors.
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
func spool(name string, r io.Reader) (*blob, error) {
	file, err := os.CreateTemp("", "planner-")
	if err != nil {
		return nil, fmt.Errorf("%s: no room to buffer it: %w", name, err)
	}
	_ = os.Remove(file.Name())
	size, err := io.Copy(file, r)
	if errors.As(err, new(*os.PathError)) {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		return nil, &DamagedError{name, err}
	}
	return &blob{file, name, size}, nil
}

func spoolPipe(name string, r io.Reader) (*blob, error) {
	b, err := spool(name, r)
	if err != nil {
		return nil, err
	}
	return b.inflated()
}

func (b *blob) inflated() (*blob, error) {
	if !b.startsWith("\x1f\x8b") {
		return b, nil
	}
	r, err := gzip.NewReader(b.stream())
	if err != nil {
		return nil, &DamagedError{b.path, err}
	}
	return spool(b.path, r)
}

func (b *blob) stream() *io.SectionReader { return io.NewSectionReader(b, 0, b.size) }

// head returns up to n bytes from the start.
func (b *blob) head(n int) []byte {
	p := make([]byte, n)
	n, _ = b.ReadAt(p, 0)
	return p[:n]
}

func (b *blob) startsWith(magic string) bool { return bytes.Equal(b.head(len(magic)), []byte(magic)) }

// require stops a decoder unless the file has n bytes at offset.
func (b *blob) require(offset, n int64) {
	if offset < 0 || n < 0 || n > b.size || offset > b.size-n {
		malformed("it has %d bytes, and refers to %d more at byte %d", b.size, n, offset)
	}
}

// bytesAt is for decoders that run under catchDamage.
func (b *blob) bytesAt(offset, n int64) []byte {
	b.require(offset, n)
	p := make([]byte, n)
	b.fill(p, offset)
	return p
}

func (b *blob) fill(p []byte, offset int64) {
	if len(p) > 0 {
		must(b.ReadAt(p, offset))
	}
}
