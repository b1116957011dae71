package policy

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
)

// packed is a list of numbers that JSON holds exactly, as base64 of zlib of their byte planes: the lowest
// byte of each float64, then the next of each, and so on. Integers and float32 values leave whole planes empty.
type packed []float64

const planes = 8

func (p packed) MarshalText() ([]byte, error) {
	raw := make([]byte, planes*len(p))
	for i, v := range p {
		for plane := range planes {
			raw[plane*len(p)+i] = byte(math.Float64bits(v) >> (8 * plane))
		}
	}
	var compressed bytes.Buffer
	w := zlib.NewWriter(&compressed)
	_, err := w.Write(raw)
	err = errors.Join(err, w.Close())
	return base64.StdEncoding.AppendEncode(nil, compressed.Bytes()), err
}

func (p *packed) UnmarshalText(text []byte) error {
	raw, err := inflate(text)
	if err != nil {
		return fmt.Errorf("a law's numbers are damaged: %w", err)
	}
	count := len(raw) / planes
	*p = nil
	for i := range count {
		var bits uint64
		for plane := range planes {
			bits |= uint64(raw[plane*count+i]) << (8 * plane)
		}
		*p = append(*p, math.Float64frombits(bits))
	}
	return nil
}

func inflate(text []byte) ([]byte, error) {
	r, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(text)))
	if err != nil {
		return nil, err
	}
	raw, err := readAll(r)
	if err == nil && len(raw)%planes != 0 {
		return nil, io.ErrUnexpectedEOF
	}
	return raw, err
}
