// Command release writes the archives of make dist, with their checksums. It is run from the top of the
// checkout, as "release VERSION FOLDER SHARE OS/ARCH...", where SHARE holds the manual page and the completions.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"
)

func main() {
	if len(os.Args) < 5 {
		fmt.Fprintln(os.Stderr, "release: run make dist")
		os.Exit(2)
	}
	if err := release(os.Args[1], os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(version, folder, share string, targets []string) error {
	sumsFile, sums := filepath.Join(folder, "SHA256SUMS"), ""
	// The checksums go first and come back last, so that a folder which has them is whole.
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.RemoveAll(sumsFile)); err != nil {
		return err
	}
	for _, target := range targets {
		system, processor, _ := strings.Cut(target, "/")
		name := fmt.Sprintf("dryrack-%s-%s-%s", version, system, processor)
		files, err := contents(name, version, share, system, processor)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		var archive bytes.Buffer
		if system == "windows" {
			name, err = name+".zip", writeZip(&archive, files)
		} else {
			name, err = name+".tar.gz", writeTar(&archive, files)
		}
		if err != nil {
			return err
		} else if err := os.WriteFile(filepath.Join(folder, name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256(archive.Bytes()), name)
		fmt.Println(filepath.Join(folder, name))
	}
	return os.WriteFile(sumsFile, []byte(sums), 0o644)
}

// tree is an archive's files. They all have one date, so that a commit always gives the same bytes.
type tree fstest.MapFS

func (t tree) add(name string, data []byte, mode fs.FileMode) {
	date := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	t[name] = &fstest.MapFile{Data: data, Mode: mode, ModTime: date}
	for at := strings.LastIndex(name, "/"); at > 0; at = strings.LastIndex(name[:at], "/") {
		t[name[:at]] = &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: date}
	}
}

// copy adds a file, or all below a folder.
func (t tree) copy(name, from string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, "__pycache__") {
			return err
		}
		data, err := os.ReadFile(path)
		t.add(name+filepath.ToSlash(strings.TrimPrefix(path, from)), data, 0o644)
		return err
	})
}

// contents builds the program, and lays it out as make install does, with the docs and the examples.
func contents(top, version, share, system, processor string) (fs.FS, error) {
	scratch, err := os.MkdirTemp("", "dryrack-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // scratch
	run := func(args ...string) (string, error) {
		command := exec.Command("go", args...)
		command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
		output, err := command.Output()
		return string(output), err
	}
	program := "dryrack" + map[string]string{"windows": ".exe"}[system]
	flags := "-s -w -X dryrack.example/dryrack/experiments.version=" + version
	if _, err := run("build", "-trimpath", "-ldflags", flags, "-o", filepath.Join(scratch, program), "./cmd/dryrack"); err != nil {
		return nil, err
	}
	files := tree{}
	binary, err := os.ReadFile(filepath.Join(scratch, program))
	files.add(top+"/bin/"+program, binary, 0o755)
	for _, name := range []string{"README.md", "LICENSE", "docs", "examples"} {
		err = errors.Join(err, files.copy(top+"/"+name, name))
	}
	// The licences of what is linked in must go with it.
	modules, failure := run("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/dryrack")
	root, noRoot := run("env", "GOROOT")
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(modules + "go " + root))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		for _, pattern := range []string{"LICENSE*", "NOTICE*"} {
			found, _ := fs.Glob(os.DirFS(dir), pattern) // the pattern is sound
			for i := 0; dir != "" && i < len(found); i++ {
				err = errors.Join(err, files.copy(top+"/licenses/"+module+"/"+found[i], filepath.Join(dir, found[i])))
			}
		}
	}
	return fstest.MapFS(files), errors.Join(err, failure, noRoot, files.copy(top+"/share", share))
}

func writeZip(to io.Writer, files fs.FS) error {
	archive := zip.NewWriter(to)
	return errors.Join(archive.AddFS(files), archive.Close())
}

func writeTar(to io.Writer, files fs.FS) error {
	packed := gzip.NewWriter(to)
	archive := tar.NewWriter(packed)
	return errors.Join(archive.AddFS(files), archive.Close(), packed.Close())
}
