package cli

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
)

const (
	// patience is how long a command runs before it shows progress.
	patience    = time.Second
	redrawEvery = 250 * time.Millisecond
	barColumns  = 30
)

type meterKey struct{}

// meter draws one progress bar for the current stage.
type meter struct {
	mu          sync.Mutex
	out         io.Writer
	began       time.Time
	stage       string
	done, total int
	bar         *progressbar.ProgressBar
}

func newMeter(out io.Writer) *meter { return &meter{out: out, began: time.Now()} }

func (m *meter) report(stage string, done, total int) {
	if time.Since(m.began) < patience {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if stage != m.stage || total != m.total {
		m.erase()
	}
	if m.bar == nil {
		if done == total {
			return
		}
		m.stage, m.done, m.total = stage, 0, total
		m.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(m.out), progressbar.OptionSetDescription(stage),
			progressbar.OptionSetWidth(barColumns), progressbar.OptionThrottle(redrawEvery),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	}
	m.done = max(m.done, done) // workers report out of order
	_ = m.bar.Set(m.done)      // a failed redraw must not stop the work
	if m.done == total {
		m.bar = nil
	}
}

func (m *meter) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.erase()
}

func (m *meter) erase() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar = nil
	}
}

// clearProgress frees the line for other output.
func clearProgress(cmd *cobra.Command) {
	if m, ok := cmd.Context().Value(meterKey{}).(*meter); ok {
		m.clear()
	}
}
