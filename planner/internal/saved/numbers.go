package saved

import (
	"encoding/base64"
	"encoding/binary"
	"strconv"
)

// number is a float64 written as a string, since JSON has no NaN or infinity.
type number float64

func (n number) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}

func (n *number) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 64)
	*n = number(v)
	return err
}

// numbers are float64s written as the base 64 of their little-endian bytes.
type numbers []float64

func (n numbers) MarshalText() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, []float64(n))
	return base64.StdEncoding.AppendEncode(nil, data), err
}

func (n *numbers) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if *n = nil; err != nil || len(data) == 0 {
		return err
	}
	*n = make(numbers, len(data)/8)
	_, err = binary.Decode(data, binary.LittleEndian, []float64(*n))
	return err
}

// matrix is laid out row by row.
type matrix struct {
	Rows    int     `json:"rows"`
	Columns int     `json:"columns"`
	Values  numbers `json:"values"`
}
