// Package report shows stored results: as one HTML file that needs nothing else, as a chart for a terminal, or in
// Batsim's layout. It reads only the folders that it is given, so their traces and clusters may be gone.
package report

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/textfile"
)

// Save is Write to a file, whole or not at all. It replaces only a report.
func Save(ctx context.Context, path string, folders []string) error {
	if isFolder(path) {
		return fmt.Errorf("--out %s is a folder: name a file, such as %s", path, filepath.Join(path, "report.html"))
	}
	pages, err := readPages(ctx, folders)
	if err != nil {
		return err
	}
	ours := func(path string) bool { return strings.HasPrefix(head(path), mark) }
	return outdir.WriteFile(path, ours, func(to io.Writer) error { return render(to, pages) })
}

// Write writes one HTML file with a page for each folder: a run's, a validation's, a comparison's, a sweep's, a plan's
// or a balancer's. Several runs, or several balancer runs, also get a page that sets them side by side.
func Write(ctx context.Context, to io.Writer, folders []string) error {
	pages, err := readPages(ctx, folders)
	if err != nil {
		return err
	}
	return render(to, pages)
}

func readPages(ctx context.Context, paths []string) (pages []*page, _ error) {
	for i, name := range shortNames(paths) {
		found, err := readFolder(paths[i], name)
		if err != nil {
			return nil, err
		} else if err := ctx.Err(); err != nil {
			return nil, err
		}
		pages = append(pages, found...)
	}
	return slices.Concat(runsOverview(pages), balancersOverview(pages), pages), nil
}

// readFolder returns a page for each kind of result in a folder, since a plan may be saved beside a run.
func readFolder(path, name string) (pages []*page, _ error) {
	if info, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w: name a folder that --out has written", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name the folder that --out has written, such as %s", path, filepath.Dir(path))
	}
	for _, kind := range []struct {
		file string
		read func(path, name string) ([]*page, error)
	}{
		{"comparison.json", comparisonPages}, {"sweep.json", sweepPages}, {"plan.json", planPages},
		{manifestFile, runPages}, {indexFile, devicePages},
	} {
		if _, err := os.Stat(filepath.Join(path, kind.file)); os.IsNotExist(err) {
			continue
		}
		found, err := kind.read(path, name)
		if err != nil {
			return nil, err
		}
		pages = append(pages, found...)
	}
	if len(pages) > 0 {
		return pages, nil
	}
	if inner, _ := filepath.Glob(filepath.Join(path, "*", manifestFile)); len(inner) > 0 { // a bad pattern only loses the hint
		return nil, fmt.Errorf("%s holds no results of its own: name the folders in it, such as %s", path, filepath.Dir(inner[0]))
	}
	return nil, fmt.Errorf("%s holds no results: write some with --out, of run, validate, compare, sweep, plan, balance or streams", path)
}

// shortNames returns as little of the end of each path as tells it from the others.
func shortNames(paths []string) []string {
	parts := make([][]string, len(paths))
	for i, path := range paths {
		whole, _ := filepath.Abs(path) // without one the name is empty, and the folder is then found missing
		parts[i] = strings.Split(filepath.ToSlash(whole), "/")
	}
	end := func(path []string, n int) string { return strings.Join(path[max(len(path)-n, 0):], "/") }
	names := make([]string, len(paths))
	for i, path := range parts {
		n := 1
		for slices.ContainsFunc(parts, func(other []string) bool { return !slices.Equal(other, path) && end(other, n) == end(path, n) }) {
			n++
		}
		names[i] = end(path, n)
	}
	return names
}

// head returns the beginning of a file that we may be about to replace, or nothing if it cannot be read.
func head(path string) string {
	file, err := textfile.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := file.Head() // a damaged file is not ours
	return string(text)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
