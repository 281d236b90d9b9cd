package report_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/browser"
	"dryrack.example/dryrack/internal/experiments/report"
)

// reader is a person at the page that is shown.
type reader struct {
	*browser.Tab
	t *testing.T
}

func within(selector string) string { return "article:not([hidden]) " + selector }

func element(selector string) string {
	return fmt.Sprintf("document.querySelector(%q)", within(selector))
}

func (r reader) text(selector string) string {
	return strings.Join(strings.Fields(browser.Eval[string](r.Tab, element(selector)+".innerText")), " ")
}

func (r reader) click(selector string) { r.Do(chromedp.Click(chromedp.CSS(within(selector)))) }

func (r reader) press(keys string) {
	r.Do(chromedp.Focus(chromedp.CSS(within("canvas"))), chromedp.KeyEvent(keys))
}

// view returns the first and last time in sight, and the top and bottom.
func (r reader) view() []float64 {
	return browser.Eval[[]float64](r.Tab, element("canvas")+`.dataset.view.split(" ").map(Number)`)
}

// point returns where those shares of the canvas's width and height are in the window.
func (r reader) point(across, down float64) (x, y float64) {
	box := browser.Eval[[]float64](r.Tab, `(b => [b.x, b.y, b.width, b.height])(`+element("canvas")+`.getBoundingClientRect())`)
	return box[0] + across*box[2], box[1] + down*box[3]
}

// lightness returns that of the canvas at such a point, from 0 to 255.
func (r reader) lightness(across, down float64) float64 {
	// It reads a copy, since Chromium warns of a canvas that is read often.
	return browser.Eval[float64](r.Tab, fmt.Sprintf(`(c => { const copy = new OffscreenCanvas(1, 1).getContext("2d");
		copy.drawImage(c, -Math.round(c.width * %g), -Math.round(c.height * %g));
		const [r, g, b] = copy.getImageData(0, 0, 1, 1).data; return 0.3 * r + 0.59 * g + 0.11 * b; })(%s)`, across, down, element("canvas")))
}

func (r reader) turnTo(page int) {
	r.Do(chromedp.Focus(chromedp.CSS(fmt.Sprintf(`nav a[href="#page-%d"]`, page))), chromedp.KeyEvent(kb.Enter))
	r.Await(fmt.Sprintf(`document.querySelector("#page-%d[data-ready]:not([hidden])")`, page))
}

// saved presses a button and returns the texts in the SVG file that it saves.
func (r reader) saved(button, name string) []string {
	folder := r.t.TempDir()
	browser.Call(r.Tab, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	r.Do(chromedp.Focus(chromedp.CSS(within(button))), chromedp.KeyEvent(kb.Enter))
	var picture struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
		Texts   []string `xml:"text"`
	}
	require.Eventually(r.t, func() bool {
		text, err := os.ReadFile(filepath.Join(folder, name))
		return err == nil && xml.Unmarshal(text, &picture) == nil
	}, time.Minute, 10*time.Millisecond)
	return picture.Texts
}

// One browser serves all, as it is dear to start. It fails the test on any console message or request.
func TestInABrowser(t *testing.T) {
	r := reader{browser.Start(t), t}
	const tag, picture = "</script>", "<img src=x onerror=alert(1)>"
	report.AggregateAbove(t, 100)
	path := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, report.Save(t.Context(), path, []string{
		stored(t, "easy", "cluster: 2x8\npolicy: easy", fourJobs),
		stored(t, picture, "cluster: 2x8\npolicy: easy", strings.NewReplacer("long", tag, "u3", picture, "wide", "<!--<script>").Replace(fourJobs)),
		stored(t, "large", "cluster: 4x8\npolicy: easy\ngenerate: {jobs: 300, load: 1.5}", ""),
	}))
	r.Open(path)
	assert.Equal(t, "3 runs side by side", r.text("h1"))

	r.turnTo(1)
	clicks(r)
	zooms(r)
	plays(r)
	assert.Subset(t, r.saved(".timeline .save", "easy-timeline.svg"), []string{"n01", "first", "wide", "01:00"})
	assert.Contains(t, r.saved(".chart .save", "easy-utilisation.svg"), "GPUs allocated")
	themes(r)

	r.turnTo(2)
	r.Do(chromedp.SendKeys(chromedp.CSS(within(".find input")), tag+kb.Enter))
	assert.Contains(t, r.text(".story"), "Job "+tag+" user "+picture)
	assert.Contains(t, r.saved(".timeline .save", "img-src-x-onerror-alert-1-timeline.svg"), tag)
	r.press("....,")
	assert.Contains(t, r.text(".news"), tag+" arrives")
	assert.Contains(t, r.text(".queue"), tag+" 4 GPUs")
	assert.Zero(t, browser.Eval[int](r.Tab, `document.querySelectorAll("img").length`))

	r.turnTo(3)
	assert.Contains(t, r.text(".timeline"), "Aggregated: 300 jobs")
	r.click("tr:nth-child(2) [data-job]")
	assert.Equal(t, "Job "+r.text("tr:nth-child(2) [data-job]"), r.text(".story h3"))
	assert.Greater(t, r.lightness(0.4, 0.3), 100.0, "a full cell is light in the dark theme")
}

func clicks(r reader) {
	r.Do(chromedp.MouseClickXY(r.point(0.7, 0.7)))
	assert.Contains(r.t, r.text(".story"), "Job wide user u2 · 16 GPUs · limit 30 min It was submitted at 00:01:00 and waited 49 min.")
	assert.Contains(r.t, r.text(".story"), "49 min because too little was free")
	r.click(".story [data-job]") // the job that held its nodes last
	assert.Equal(r.t, "Job first", r.text(".story h3"))
	r.press("nn")
	assert.Contains(r.t, r.text(".story"), "48 min because it would have fitted, but would have delayed a job ahead of it 10 min because too little was free")
	assert.Contains(r.t, r.text(".story"), "Priority 48 min, Resources 10 min") // as explain has it
	r.Do(chromedp.MouseClickXY(r.point(0.45, 0.8)))
	assert.Contains(r.t, r.text(".story"), "Choose a job")
}

func zooms(r reader) {
	assert.Equal(r.t, []float64{0, 4800, 0, 16000}, r.view())
	idle := r.lightness(0.9, 0.8)
	r.press("+]")
	assert.Equal(r.t, []float64{1200, 3600, 4000, 12000}, r.view())
	assert.Less(r.t, r.lightness(0.9, 0.8), idle-40, "wide is now drawn there")
	r.press(kb.ArrowRight + kb.ArrowUp)
	assert.Equal(r.t, []float64{1680, 4080, 2400, 10400}, r.view())
	r.click(`[data-key="0"]`)
	x, y := r.point(0.5, 0.5)
	browser.Call(r.Tab, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseWheel", X: x, Y: y, DeltaX: 1, DeltaY: -200, Modifiers: 2}) // with Ctrl
	r.Await(element("canvas") + `.dataset.view !== "0 4800 0 16000"`)
	zoomed := r.view()
	assert.InDelta(r.t, 2400, zoomed[1]-zoomed[0], 1)
	r.Do(chromedp.DragAndDropXY(x, y, x+100, y))
	assert.InDelta(r.t, zoomed[0]-280, r.view()[0], 30)
	r.press("0")
}

func plays(r reader) {
	r.click(".next")
	assert.Contains(r.t, r.text(".news"), "first arrives, and asks for 8 GPUs for at most 1 h. first starts.")
	assert.Greater(r.t, r.lightness(0.7, 0.75), 235.0, "wide is yet to come")
	r.press("...")
	assert.Contains(r.t, r.text(".news"), "short starts, ahead of 2 jobs")
	assert.Contains(r.t, r.text(".queue"), "wide 16 GPUs 30 min Too little was free 01:00:00 long 4 GPUs 4 h Room kept for another job")
	assert.Contains(r.t, r.saved(".timeline .save", "easy-timeline.svg"), "reserved for wide")
	r.press(" ")
	r.Await(element(".news") + `.innerText.includes("short ends")`)
	r.click(".play")
	assert.Equal(r.t, "Play", r.text(".play"))
	r.Do(chromedp.Focus(chromedp.CSS(within(".player input"))), chromedp.KeyEvent(kb.End))
	assert.Equal(r.t, "The whole run", r.text(".player output"))
}

// themes leaves the page dark.
func themes(r reader) {
	for _, scheme := range []string{"light", "dark"} {
		browser.Call(r.Tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		r.Await(fmt.Sprintf(`document.documentElement.dataset.theme === %q`, scheme))
		assert.Equal(r.t, scheme == "light", r.lightness(0.9, 0.8) > 128)
		// WCAG's contrast, which goes by lightness alone, and so is what is left without colour.
		contrasts := browser.Eval[[]float64](r.Tab, `(() => {
			const light = (name) => [1, 3, 5].map((at) => parseInt(getComputedStyle(document.body).getPropertyValue("--" + name).substr(at, 2), 16) / 255)
				.reduce((sum, c, i) => sum + [0.2126, 0.7152, 0.0722][i] * ((c + 0.055) / 1.055) ** 2.4, 0.05);
			const ratio = (a, b) => Math.max(light(a) / light(b), light(b) / light(a));
			const steps = ["idle", ...[0, 1, 2, 3, 4, 5].map((n) => "shade-" + n)];
			return [Math.min(...["ink", "soft", "accent", "mark"].flatMap((text) => [ratio(text, "card"), ratio(text, "page")])),
				Math.min(...steps.slice(1).map((name, i) => ratio(name, steps[i])))];
		})()`)
		assert.Greater(r.t, contrasts[0], 4.5, "text, %s", scheme)
		assert.Greater(r.t, contrasts[1], 1.3, "neighbouring shades, %s", scheme)
	}
}
