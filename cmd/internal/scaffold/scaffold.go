// Package scaffold writes a folder with a working policy, from which a user starts.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"dryrack.example/dryrack/examples/python"
)

//go:embed go python
var templates embed.FS

// Files are contents by path.
type Files map[string][]byte

// CheckName allows only what needs no quoting as a policy, a module, a folder or a word of a command.
func CheckName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,39}$`).MatchString(name) {
		return fmt.Errorf("%q cannot name a policy: use up to 40 letters, digits, - and _, starting with a letter, and name the folder with --out", name)
	}
	return nil
}

// Python returns a policy in Python, with the client.
func Python(name string) (Files, error) {
	files, err := render("python", name)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(python.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = python.Files.ReadFile(path)
		}
		return err
	})
	files["policy.py"] = bytes.Replace(files["policy.py"], []byte(`name="shortest"`), []byte(`name="`+name+`"`), 1)
	return files, err
}

func render(folder, name string) (Files, error) {
	set, err := template.ParseFS(templates, path.Join(folder, "*.tmpl"))
	if err != nil {
		return nil, err
	}
	files := Files{}
	for _, t := range set.Templates() {
		var text bytes.Buffer
		if err := t.Execute(&text, struct{ Name string }{name}); err != nil {
			return nil, err
		}
		files[strings.TrimSuffix(t.Name(), ".tmpl")] = text.Bytes()
	}
	return files, nil
}

// Write puts the files in folder, which must be new or empty. If it fails, it removes them.
func (f Files) Write(folder string) (err error) {
	if entries, err := os.ReadDir(folder); len(entries) > 0 {
		return fmt.Errorf("%s exists and is not empty: choose another name, or another folder with --out", folder)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: choose another name, or another folder with --out", err)
	}
	for name, text := range f {
		to := filepath.Join(folder, name)
		if err = os.MkdirAll(filepath.Dir(to), 0o777); err == nil {
			err = os.WriteFile(to, text, 0o666)
		}
		if err != nil {
			for name := range f {
				top, _, _ := strings.Cut(name, "/")
				_ = os.RemoveAll(filepath.Join(folder, top)) // the first error says more
			}
			return err
		}
	}
	return nil
}
