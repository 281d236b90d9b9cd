// Package browser opens a file in headless Chromium, for tests and benchmarks. The product must not import it.
package browser

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Tab is one tab. When its test ends, any console message, exception or request beyond the opened files fails that test.
type Tab struct {
	Context context.Context
	t       testing.TB

	mutex  sync.Mutex
	opened []string
	faults []string
}

// Start starts Chromium, or skips the test if there is none on the PATH.
func Start(t testing.TB) *Tab {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	if path == "" {
		t.Skip("Chromium is not on the PATH: .ci/browser installs it")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1320, 1000),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it will not start as root otherwise
	ctx, stopAll := context.WithTimeout(context.Background(), 8*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	tab := &Tab{Context: ctx, t: t}
	t.Cleanup(func() {
		stopTab()
		stopBrowser()
		stopAll()
		tab.mutex.Lock()
		defer tab.mutex.Unlock()
		assert.Empty(t, tab.faults)
	})
	require.NoError(t, chromedp.Listen(ctx, tab.hear))
	Call(tab, network.Enable, network.EnableParams{})
	Call(tab, log.Enable, cdp.Empty{})
	return tab
}

func (tab *Tab) hear(event any) {
	tab.mutex.Lock()
	defer tab.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !slices.Contains(tab.opened, e.Request.URL) && !strings.HasPrefix(e.Request.URL, "data:") {
			tab.faults = append(tab.faults, "request: "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		tab.faults = append(tab.faults, fmt.Sprintf("exception: %+v %+v", e.ExceptionDetails, e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		tab.faults = append(tab.faults, fmt.Sprint("console: ", e.Type))
	case *log.EventEntryAdded:
		tab.faults = append(tab.faults, "log: "+e.Entry.Text)
	}
}

// Open opens the report at an absolute path, and waits until its first page is drawn.
func (tab *Tab) Open(path string) {
	address := (&url.URL{Scheme: "file", Path: path}).String()
	tab.mutex.Lock()
	tab.opened = append(tab.opened, address)
	tab.mutex.Unlock()
	tab.Do(chromedp.Navigate(address))
	tab.Await(`document.querySelector("article[data-ready]")`)
}

// CPUSeconds returns what all of the browser's processes have used so far.
func (tab *Tab) CPUSeconds() (sum float64) {
	found, err := chromedp.CallBrowser(tab.Context, systeminfo.GetProcessInfo, cdp.Empty{})
	require.NoError(tab.t, err)
	for _, process := range found.ProcessInfo {
		sum += process.CPUTime
	}
	return sum
}

// Do runs some actions, which must succeed.
func (tab *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	require.NoError(tab.t, chromedp.Do(tab.Context, actions...))
}

// Await waits until an expression is true.
func (tab *Tab) Await(expression string) {
	tab.t.Helper()
	met := Eval[bool](tab, `(async () => {
		for (const end = Date.now() + 30000; Date.now() < end; await new Promise(go => setTimeout(go, 10))) if (`+expression+`) return true;
		return false;
	})()`)
	require.True(tab.t, met, expression)
}

// Eval returns the value of an expression, or of its promise, once the page has drawn what was due.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	value, err := chromedp.Run(tab.Context, chromedp.Evaluate[T]("new Promise(requestAnimationFrame).then(() => ("+expression+"))", chromedp.EvalAwaitPromise))
	require.NoError(tab.t, err, expression)
	return value
}

// Call sends one command of the protocol, which must succeed.
func Call[P, R any](tab *Tab, command cdp.Command[P, R], parameters P) {
	tab.t.Helper()
	_, err := chromedp.Call(tab.Context, command, parameters)
	require.NoError(tab.t, err)
}
