package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"fmt"
	"iter"
	"path/filepath"

	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/trajectory"
)

// reading is the task of surveying the parts of a log.
type reading struct {
	// Log is the file's path within the shared folder. It may change under that name, so no two tasks have one Nonce.
	Log, Nonce string
	Parts      []planner.Part
	Excerpts   [][]byte
}

// report is the result for one part.
type report struct {
	Findings *planner.Findings
	Shards   []string
}

// Reach counts the runs of a dataset.Stream that has excerpts, if its file is in the shared folder.
func (m *Mapper) Reach(log trajectory.Source) int {
	if stream, isStream := log.(*dataset.Stream); isStream && m.cluster.folder.nameOf(stream.File()) != "" {
		return stream.Len()
	}
	return 0
}

// Survey has the workers read the parts of a log within reach, and store its shards.
func (m *Mapper) Survey(
	ctx context.Context, log trajectory.Source, parts []planner.Part,
) iter.Seq2[*planner.Findings, error] {
	return func(yield func(*planner.Findings, error) bool) {
		j, err := m.cluster.newReading(log.(*dataset.Stream), parts)
		if err != nil {
			yield(nil, err)
			return
		}
		defer j.forget()
		for data, err := range j.results(ctx) {
			var r report
			if err == nil {
				err = decode(data, &r)
			}
			m.surveyed = append(m.surveyed, r.Shards...)
			if !yield(r.Findings, err) || err != nil {
				return
			}
		}
	}
}

func (c *Cluster) newReading(log *dataset.Stream, parts []planner.Part) (job, error) {
	task := reading{Log: c.folder.nameOf(log.File()), Nonce: rand.Text(), Parts: parts}
	for _, part := range parts {
		excerpt, err := log.Excerpt(part.Lo, part.Hi)
		if err != nil {
			return job{}, err
		}
		task.Excerpts = append(task.Excerpts, excerpt)
	}
	data, err := encode(task)
	if err != nil {
		return job{}, err
	}
	return c.newJob("read", data, make([]string, len(parts)))
}

func readPart(ctx context.Context, shared folder, data []byte, index int, _ []byte) ([]byte, error) {
	var task reading
	if err := decode(data, &task); err != nil {
		return nil, err
	}
	if !filepath.IsLocal(task.Log) {
		return nil, fmt.Errorf("the log %s is not in the shared folder", task.Log)
	}
	log, err := dataset.Open(ctx, filepath.Join(string(shared), task.Log))
	if err != nil {
		return nil, err
	}
	var r report
	r.Findings, err = task.Parts[index].Survey(log.ReadExcerpt(ctx, task.Excerpts[index]), func(s *trajectory.Set) error {
		return shared.putShard(s, &r.Shards)
	})
	if err != nil {
		return nil, err
	}
	return encode(r)
}

func encode(v any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(v)
	return data.Bytes(), err
}

func decode(data []byte, into any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(into) }
