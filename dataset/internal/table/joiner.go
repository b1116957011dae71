package table

import (
	"slices"

	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
)

// Spare holds the columns of batches that have been joined, for decoders to fill again.
var Spare memory.Pool[float64]

// A Joiner puts batches end to end. While it has room it copies each as it comes, so that few are held at a time.
type Joiner struct {
	// Most bounds the rows that get room on a table's word.
	Most int
	Rows int

	joined  Batch
	room    int
	waiting []*Batch
	// firsts and places hold the first row and the Place of each batch that has been copied.
	firsts []int
	places []func(row int) string
}

// Add takes over a batch.
func (j *Joiner) Add(b *Batch) {
	j.waiting = append(j.waiting, b)
	j.Rows += b.Rows
	if expected := min(b.Expected, j.Most); j.room == 0 && expected > j.Rows {
		j.makeRoom(expected)
	}
	if j.room > 0 && j.Rows <= j.room {
		j.copyWaiting()
	}
}

// Batch returns the rows of the batches, at least one, that were added since the last call. The next Add ends its life.
func (j *Joiner) Batch() *Batch {
	if len(j.firsts) == 0 && len(j.waiting) == 1 {
		only := j.waiting[0]
		j.Rows, j.waiting = 0, nil
		return only
	}
	if len(j.waiting) > 0 {
		j.makeRoom(j.Rows)
		j.copyWaiting()
	}
	out, firsts, places := j.joined, j.firsts, j.places
	out.Place = func(row int) string {
		next, _ := slices.BinarySearch(firsts, row+1)
		return places[next-1](row - firsts[next-1])
	}
	*j = Joiner{Most: j.Most, room: j.room}
	for _, a := range out.Numbers {
		j.joined.Numbers = append(j.joined.Numbers, Array{Values: a.Values[:0]})
	}
	for _, l := range out.Labels {
		j.joined.Labels = append(j.joined.Labels, Labels{l.IDs[:0], l.Ends[:0]})
	}
	return &out
}

// makeRoom moves the columns into one block, which is large enough for huge pages where a column is not.
func (j *Joiner) makeRoom(rows int) {
	const slack = 32 // a part in so many, since the next rows to be joined will be about as many
	j.room = rows + rows/slack
	if first := j.waiting[0]; j.joined.Numbers == nil {
		j.joined = Batch{Numbers: make([]Array, len(first.Numbers)), Labels: make([]Labels, len(first.Labels))}
	}
	block := memory.Zeros[float64](j.room * len(j.joined.Numbers))
	for i, a := range j.joined.Numbers {
		j.joined.Numbers[i].Values = append(block[i*j.room:][:0:j.room], a.Values...)
	}
}

func (j *Joiner) copyWaiting() {
	out := &j.joined
	par.Split(len(out.Numbers), j.Rows-out.Rows, func(i int) {
		for _, b := range j.waiting {
			out.Numbers[i].extend(b.Numbers[i])
			Spare.Put(b.Numbers[i].Values)
			b.Numbers[i] = Array{}
		}
	})
	for _, b := range j.waiting {
		j.firsts, j.places = append(j.firsts, out.Rows), append(j.places, b.Place)
		out.Rows += b.Rows
		for i, l := range b.Labels {
			for id, rows := range l.Stretches() {
				out.Labels[i].Add(id, rows.Len())
			}
		}
	}
	j.waiting = nil
}
