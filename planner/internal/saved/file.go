// Package saved is the file format of a fitted model, which every later release must read.
//
// A file is the line "planner model", a 4-byte format number, and parts. A part is an 8-byte length,
// that many bytes, and the 4-byte CRC-32C of both. Numbers are little-endian. The parts are:
//
//	a Model, as JSON
//	the runs held in memory, as trajectory.Set encodes them
//	the candidates, likewise, if Model.Candidates is set
//	shards of runs, likewise, as many as Model.Shards says
package saved

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"
)

// Format is the number of the format that this release writes.
const Format = 2

const magic = "planner model\n"

// The sizes of the format number, of a part's length and of its checksum.
const formatBytes, lengthBytes, checksumBytes = 4, 8, 4

func checksum(head, body []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum(head, table), table, body)
}

// WriteHeader begins a file.
func WriteHeader(w io.Writer) error {
	_, err := w.Write(binary.LittleEndian.AppendUint32([]byte(magic), Format))
	return err
}

// WritePart adds a part to a file.
func WritePart(w io.Writer, part encoding.BinaryMarshaler) error {
	body, err := part.MarshalBinary()
	if err != nil {
		return err
	}
	head := binary.LittleEndian.AppendUint64(nil, uint64(len(body)))
	for _, data := range [][]byte{head, body, binary.LittleEndian.AppendUint32(nil, checksum(head, body))} {
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// Reader reads a file's parts in turn.
type Reader struct {
	// Offset is where the next part begins.
	Offset int64
	Format int

	file   *os.File
	size   int64
	buffer []byte
}

// Open checks a file's header. Close the reader after use.
func Open(path string) (*Reader, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: it is not a file; name one that planner solve --save-model wrote", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, size: info.Size()}
	if err := r.header(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// HasHeader reports whether a path is that of a file which begins as a saved model does.
func HasHeader(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // reading would use up a pipe
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // nothing was written
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}

// Close releases the file.
func (r *Reader) Close() { _ = r.file.Close() } // nothing was written

func (r *Reader) header() error {
	start, err := r.take(uint64(min(int64(len(magic)), r.size)))
	if err != nil {
		return err
	}
	if !strings.HasPrefix(magic, string(start)) {
		return fmt.Errorf("%s: it is not a saved model; make one with planner solve --save-model", r.file.Name())
	}
	number, err := r.take(formatBytes)
	if err != nil {
		return err
	}
	r.Format = int(binary.LittleEndian.Uint32(number))
	if r.Format < 1 || r.Format > Format {
		return fmt.Errorf("%s: it is a model of format %d, and this release reads up to format %d; "+
			"use a newer release, or else the file is damaged", r.file.Name(), r.Format, Format)
	}
	return nil
}

// Next checks the next part, and decodes it unless into is nil.
func (r *Reader) Next(into encoding.BinaryUnmarshaler) error {
	at := r.Offset
	head, err := r.take(lengthBytes)
	if err != nil {
		return err
	}
	head = bytes.Clone(head)
	size := min(binary.LittleEndian.Uint64(head), uint64(r.size))
	rest, err := r.take(size + checksumBytes)
	if err != nil {
		return err
	}
	if checksum(head, rest[:size]) != binary.LittleEndian.Uint32(rest[size:]) {
		return r.damaged("the part at byte %d fails its checksum", at)
	}
	if into == nil {
		return nil
	}
	if err := into.UnmarshalBinary(rest[:size]); err != nil {
		return fmt.Errorf("%s: the part at byte %d cannot be read (%w); use the release that saved it, or a newer one",
			r.file.Name(), at, err)
	}
	return nil
}

// End checks that nothing is left.
func (r *Reader) End() error {
	if r.Offset < r.size {
		return r.damaged("%d bytes follow its last part", r.size-r.Offset)
	}
	return nil
}

// take returns the next bytes, in memory that the next call reuses.
func (r *Reader) take(n uint64) ([]byte, error) {
	if r.Offset+int64(n) > r.size {
		return nil, r.damaged("it is cut short")
	}
	if uint64(cap(r.buffer)) < n {
		r.buffer = make([]byte, n)
	}
	if _, err := r.file.ReadAt(r.buffer[:n], r.Offset); err != nil {
		return nil, fmt.Errorf("%s: %w", r.file.Name(), err)
	}
	r.Offset += int64(n)
	return r.buffer[:n], nil
}

func (r *Reader) damaged(format string, args ...any) error {
	how := fmt.Sprintf(format, args...)
	return fmt.Errorf("%s: the model is damaged: %s; copy it again, or fit the log again", r.file.Name(), how)
}
