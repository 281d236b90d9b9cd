//go:build unix

package main_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/browser"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/report"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces/synth"
)

// framesPerSecond presses those keys in turn, one before each frame, and counts only frames in which the view changed.
func framesPerSecond(tab *browser.Tab, keys string) (rate, cpuEach float64) {
	before := tab.CPUSeconds()
	rate = browser.Eval[float64](tab, `(async () => {
		const [canvas, keys, frames] = [document.querySelector("canvas"), "`+keys+`", 120];
		canvas.scrollIntoView();
		let redrawn = 0;
		const began = performance.now();
		for (let frame = 0; frame < frames; frame++) {
			const before = canvas.dataset.view;
			canvas.dispatchEvent(new KeyboardEvent("keydown", { key: keys[frame % keys.length] }));
			await new Promise(requestAnimationFrame);
			redrawn += canvas.dataset.view !== before;
		}
		return redrawn / (performance.now() - began) * 1000;
	})()`)
	return rate, (tab.CPUSeconds() - before) / 120
}

// BenchmarkReport opens the report of 100,000 jobs in headless Chromium, which draws without a GPU, and fails if a
// target is missed. What a reader waits for is wall time, so other work on the machine counts against it.
func BenchmarkReport(b *testing.B) {
	for _, placement := range []string{"consolidate", "spread"} { // the second cuts jobs into the most bars
		b.Run(placement, func(b *testing.B) {
			tab, folder, path := browser.Start(b), b.TempDir(), filepath.Join(b.TempDir(), "report.html")
			s := scenario.Scenario{Policy: "easy", Placement: placement, Generate: synth.Options{Jobs: 100_000}, Seed: 1}
			e, err := experiment.Prepare(s, policies.Builtin())
			require.NoError(b, err)
			defer e.Close()
			_, err = e.Run(b.Context(), experiment.Output{Folder: folder})
			require.NoError(b, err)
			require.NoError(b, report.Save(b.Context(), path, []string{folder}))
			info, err := os.Stat(path)
			require.NoError(b, err)

			var openings, rates, openingCPU, frameCPU []float64
			for b.Loop() {
				before, began := tab.CPUSeconds(), time.Now()
				tab.Open(path)
				require.False(b, browser.Eval[bool](tab, `document.body.innerText.includes("Aggregated")`)) // which also waits for a frame
				openings, openingCPU = append(openings, time.Since(began).Seconds()), append(openingCPU, tab.CPUSeconds()-before)
				// Between all of the run and half of it, and then down to a 256th and back.
				wide, wideCPU := framesPerSecond(tab, "+-")
				deep, deepCPU := framesPerSecond(tab, "++++++++--------")
				rates, frameCPU = append(rates, min(wide, deep)), append(frameCPU, max(wideCPU, deepCPU))
			}
			opening, frames, size := median(openings), median(rates), float64(info.Size())/1e6
			b.Logf("it first opened in %.2f s; all of Chromium's processes took %.2f CPU seconds to open it, and %.1f ms for a frame",
				openings[0], median(openingCPU), 1e3*median(frameCPU))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(size, "MB")
			b.ReportMetric(opening, "s-to-open")
			b.ReportMetric(frames, "frames/s")
			if size >= 10 || opening >= 2 || frames < 30 {
				b.Errorf("MISSED: %.1f MB, %.2f s and %.0f frames a second; the targets are 10 MB, 2 s and 30", size, opening, frames)
			}
		})
	}
}
