package wholerun

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/planner/internal/model"
)

// storedRidge is a regression that JSON holds as the bytes of its gob.
type storedRidge struct{ embed.Ridge }

func (r storedRidge) MarshalJSON() ([]byte, error) {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(r.Ridge); err != nil {
		return nil, err
	}
	return json.Marshal(data.Bytes())
}

func (r *storedRidge) UnmarshalJSON(text []byte) error {
	var data []byte
	if err := json.Unmarshal(text, &data); err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(&r.Ridge)
}

// flattened returns a regression's statistics as lists that add up: the count, the Gram matrix and the moments.
func flattened(s embed.Statistics) model.Statistics {
	if s.Gram == nil {
		return nil
	}
	gram, moments := mat.DenseCopyOf(s.Gram), mat.DenseCopyOf(s.Moment)
	return model.Statistics{{float64(s.Count)}, gram.RawMatrix().Data, moments.RawMatrix().Data}
}

// restored is the reverse of flattened.
func restored(s model.Statistics) embed.Statistics {
	count, gram, moments := s[0][0], s[1], s[2]
	features := int(math.Sqrt(float64(len(gram))))
	return embed.Statistics{
		Count:  int(count),
		Gram:   mat.NewDense(features, features, gram),
		Moment: mat.NewDense(features, len(moments)/features, moments),
	}
}
