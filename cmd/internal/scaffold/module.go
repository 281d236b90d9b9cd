package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

const dryrack = "dryrack.example/dryrack"

// Go returns a module that builds against the checkout. It takes over the checkout's
// requirements and their sums, so that it builds as it is, and offline wherever dryrack does.
func Go(name, checkout string) (Files, error) {
	path := "example.com/" + name
	if err := module.CheckPath(path); err != nil {
		return nil, fmt.Errorf("%q cannot name a Go module (%w): choose another name", name, errors.Unwrap(err))
	}
	checkout, err := filepath.Abs(checkout)
	if err != nil {
		return nil, err
	}
	theirs, err := readModule(checkout)
	if err != nil {
		return nil, fmt.Errorf("--checkout %s is not a checkout of dryrack (%w): name the folder with its go.mod and Makefile", checkout, err)
	}
	ours := &modfile.File{}
	if err := errors.Join(ours.AddModuleStmt(path), ours.AddGoStmt(theirs.Go.Version)); err != nil {
		return nil, err
	}
	required := []*modfile.Require{{Mod: module.Version{Path: dryrack, Version: "v0.0.0"}}}
	for _, r := range theirs.Require {
		required = append(required, &modfile.Require{Mod: r.Mod, Indirect: true})
	}
	ours.SetRequireSeparateIndirect(required)
	if err := ours.AddReplace(dryrack, "", checkout, ""); err != nil {
		return nil, err
	}
	files, err := render("go", name)
	if err != nil {
		return nil, err
	}
	if files["go.mod"], err = ours.Format(); err == nil {
		files["go.sum"], err = os.ReadFile(filepath.Join(checkout, "go.sum"))
	}
	return files, err
}

func readModule(folder string) (*modfile.File, error) {
	text, err := os.ReadFile(filepath.Join(folder, "go.mod"))
	if err != nil {
		return nil, errors.New("it has no go.mod that can be read")
	}
	file, err := modfile.ParseLax("go.mod", text, nil)
	if err == nil && (file.Module == nil || file.Module.Mod.Path != dryrack || file.Go == nil) {
		err = errors.New("its go.mod is another module's")
	}
	return file, err
}

// FindCheckout returns the checkout that holds the working folder or else this program, or nothing.
func FindCheckout() string {
	for _, where := range []func() (string, error){os.Getwd, os.Executable} {
		folder, err := where()
		for ; err == nil && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if _, err := readModule(folder); err == nil {
				return folder
			}
		}
	}
	return ""
}
