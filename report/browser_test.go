package report_test

import (
	"bytes"
	"context"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/compare"
	"example.com/planner/compare/methods"
	"example.com/planner/planner"
	"example.com/planner/report"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

// markupNames is a system with one state, in which every name that a user chooses is markup.
const markupNames = `
name: <img src=name>
states: [<script>]
controls: [</svg>]
bounds: {</svg>: [0, 1]}
next: {<script>: "` + "`<script>` + `</svg>`" + ` + normal(0, 0.05)"}
task:
  horizon: 4
  cost: {running: "` + "`</svg>`" + `^2"}
  constraints:
    - {name: <img src=limit>, delta: 0.2, reach: [{box: {<script>: [1.5, 3]}}]}
`

func pages(t *testing.T) map[string]*report.Page {
	ctx, s := t.Context(), must(system.Parse([]byte(markupNames)))
	model := must(planner.Fit(ctx, must(s.Collect(ctx, system.CollectOptions{Runs: 300})), planner.Options{}))
	solved, trials := must(model.Plan(ctx, s.Task)), system.EvaluateOptions{Trials: 200}
	compared := must(compare.Run(ctx, s, must(methods.Named("planner", "cem")),
		compare.Options{Runs: 300, Trials: 200, OnlineTrials: 8, Paths: 8}))
	return map[string]*report.Page{
		"solve": must(report.Solve(ctx, model, solved)),
		"evaluate": must(report.Evaluation(ctx, s, solved.Policy, trials,
			must(s.Evaluate(ctx, solved.Policy, trials)))),
		"mpc":     must(report.MPC(ctx, "mppi", must(mpc.Run(ctx, s, mpc.Options{Trials: 3, Paths: 3})))),
		"compare": must(report.Comparison(ctx, compared)),
	}
}

// visit is what a browser made of a page.
type visit struct {
	dom               string
	console, requests []string
}

// browse serves a page on the loopback interface, and opens it in headless Chromium, which can resolve no other host.
func browse(t *testing.T, page []byte) (v visit) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	var lock sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		v.requests = append(v.requests, r.URL.Path)
		_, _ = w.Write(page)
	}))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--enable-logging=stderr", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var dom, messages strings.Builder
	cmd := exec.CommandContext(ctx, chromium, append(args, server.URL)...)
	cmd.Stdout, cmd.Stderr = &dom, &messages
	err = cmd.Run()
	server.Close()
	require.NoError(t, err, messages.String())
	v.dom, v.console = dom.String(), regexp.MustCompile(`:CONSOLE.*`).FindAllString(messages.String(), -1)
	return v
}

func TestReportsOpenOfflineAndShowNamesAsText(t *testing.T) {
	for name, page := range pages(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var file bytes.Buffer
			require.NoError(t, page.WriteHTML(&file))
			v := browse(t, file.Bytes())
			assert.Empty(t, v.console)
			assert.Equal(t, []string{"/"}, v.requests)
			assert.Equal(t, len(page.Figures), strings.Count(v.dom, "<svg "))
			assert.Contains(t, v.dom, ">"+html.EscapeString("<script>")+"</text>")
			assert.NotRegexp(t, "<script|<img", v.dom)
		})
	}
}

// The page's security policy turns any attempt to fetch into a console error, which is how the test
// above would see one.
func TestAFetchWouldBeNoticed(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	require.NoError(t, (&report.Page{}).WriteHTML(&file))
	v := browse(t, bytes.Replace(file.Bytes(), []byte("<main>"), []byte(`<main><img src="picture.png">`), 1))
	assert.Contains(t, strings.Join(v.console, "\n"), "picture.png")
}
