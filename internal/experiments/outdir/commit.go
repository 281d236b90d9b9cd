package outdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// journal is the file in a stage that has a line with the hash and the name of each file being moved.
const journal = "moving"

// Commit puts the files in place of the earlier run's. The mark of a complete
// folder is the first to go and the last to come, and a failure undoes the moves.
func (f *Folder) Commit() error {
	stage, moving := filepath.Base(f.stage), ""
	var moves [][2]string
	for _, name := range slices.Backward(f.earlier) {
		moves, moving = append(moves, [2]string{name, filepath.Join(stage, name+".earlier")}), moving+f.earlierHashes[name]+" "+name+"\n"
	}
	hashes := f.Hashes()
	for _, created := range f.files {
		if err := created.to.Close(); err != nil {
			return shown(created.path, err)
		}
		if _, err := os.Lstat(created.path); err == nil && !slices.Contains(f.earlier, created.name) {
			return fmt.Errorf("--out %s gained a %s during the run: give each run a folder of its own", f.path, created.name)
		}
		moves, moving = append(moves, [2]string{filepath.Join(stage, created.name+".partial"), created.name}), moving+hashes[created.name]+" "+created.name+"\n"
	}
	if err := os.WriteFile(filepath.Join(f.stage, journal), []byte(moving), 0o666); err != nil {
		return shown(f.path, err)
	}
	folder, reveal := f.path, func() error { return nil }
	if len(f.earlier) > 0 {
		folder, reveal = behindStandIn(f.path, stage)
	}
	if err := errors.Join(f.move(folder, moves), reveal()); err != nil {
		return err
	}
	f.made = nil
	return nil
}

func (f *Folder) move(folder string, moves [][2]string) error {
	for i, move := range moves {
		if err := f.rename(filepath.Join(folder, move[0]), filepath.Join(folder, move[1])); err != nil {
			for _, done := range slices.Backward(moves[:i]) {
				err = errors.Join(err, f.rename(filepath.Join(folder, done[1]), filepath.Join(folder, done[0])))
			}
			return err
		}
	}
	return nil
}

// wasMoving reports whether a run was killed as it moved such a file, which is then ours although no mark lists it.
func wasMoving(path, name, hash string) bool {
	entries, _ := os.ReadDir(path) // then nothing was
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		if !strings.HasPrefix(e.Name(), stagePrefix) {
			return false
		}
		moving, _ := os.ReadFile(filepath.Join(path, e.Name(), journal))
		return strings.Contains(string(moving), hash+" "+name+"\n")
	})
}

// behindStandIn swaps the folder at path with one of links to its files, so that a kill between two moves leaves those whole.
// It returns where the folder itself now is, and what swaps it back. Where that cannot be done, it stays in place.
func behindStandIn(path, stage string) (folder string, reveal func() error) {
	nothing := func() error { return nil }
	target, err := filepath.Abs(path)
	if err == nil {
		target, err = filepath.EvalSymlinks(target)
	}
	info, _ := os.Stat(path)
	// A kill would leave the user's shell in the hidden folder.
	if here, _ := os.Stat("."); err != nil || info == nil || here == nil || os.SameFile(info, here) {
		return path, nothing
	}
	hidden, err := os.MkdirTemp(filepath.Dir(target), stagePrefix)
	if err != nil {
		return path, nothing
	}
	entries, err := os.ReadDir(target)
	var linked []string
	for _, e := range entries {
		if err == nil && e.Name() != stage { // a folder, which may be another run's, cannot be linked
			if err = os.Link(filepath.Join(target, e.Name()), filepath.Join(hidden, e.Name())); err == nil {
				linked = append(linked, e.Name())
			}
		}
	}
	remove := func() {
		for _, name := range linked {
			_ = os.Remove(filepath.Join(hidden, name))
		}
		others, _ := os.ReadDir(hidden) // what someone wrote while it stood in
		for _, e := range others {
			_ = os.Rename(filepath.Join(hidden, e.Name()), filepath.Join(target, e.Name()))
		}
		_ = os.Remove(hidden)
	}
	if err != nil || os.Chmod(hidden, info.Mode()) != nil || swap(target, hidden) != nil {
		remove()
		return path, nothing
	}
	return hidden, func() error {
		if err := swap(target, hidden); err != nil {
			return fmt.Errorf("the new results are in %s, and could not be moved to %s: %w", hidden, path, err)
		}
		remove()
		return nil
	}
}
