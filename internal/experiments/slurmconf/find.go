package slurmconf

import (
	"os"
	"path/filepath"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/textfile"
)

var confLine = lazy.Regexp(`(?im)^[ \t]*(?:(?:NodeName|PartitionName|ClusterName|SlurmctldHost|ControlMachine|SchedulerType|SelectType|GresTypes)[ \t]*=|include[ \t]+\S+[ \t]*$)`)

// Is reports whether path is a slurm.conf under any name, scontrol's output, or a folder that holds either.
func Is(path string) bool {
	if isFolder(path) {
		return mainFile(path) != ""
	}
	text := head(path)
	return isFile(path) && filepath.Ext(path) == ".conf" || confLine().MatchString(text) || partsOf(text) != 0
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isFile is false for a pipe, which could not be read twice.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// head returns the beginning of a file, or nothing. Whoever reads the whole of it reports any error.
func head(path string) string {
	if !isFile(path) {
		return ""
	}
	f, err := textfile.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := f.Head()
	return string(text)
}

// mainFile returns a folder's slurm.conf, or else its first file of scontrol's output, or "".
func mainFile(folder string) string {
	if path := filepath.Join(folder, "slurm.conf"); isFile(path) {
		return path
	}
	if found := snapshotsIn(folder); len(found) > 0 {
		return found[0]
	}
	return ""
}

func snapshotsIn(folder string) []string {
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed offers nothing
	var paths []string
	for _, e := range entries {
		if path := filepath.Join(folder, e.Name()); partsOf(head(path)) != 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

// beside returns the path of a companion file, or "" if there is none.
func (l *loader) beside(name string) string {
	if path := filepath.Join(l.folder, name); isFile(path) {
		return path
	}
	return ""
}

func (l *loader) readMain(path string) {
	if isFolder(path) {
		folder := path
		if path = mainFile(folder); path == "" {
			l.failf(folder, "the folder has no slurm.conf and no output of scontrol show config or show node: name the file itself")
			return
		}
	}
	l.folder = filepath.Dir(path)
	text := l.read(path)
	has := partsOf(text)
	if has != 0 {
		l.readSnapshot(path, text)
	} else {
		(&confReader{loader: l, take: l.take}).parse(path, text)
		l.settings = l.settled(l.settings)
		if has = configPart; len(l.nodes) > 0 {
			return
		} else if len(l.partitions) > 0 {
			has |= partitionPart
		}
	}
	l.completeSnapshot(path, has)
	if len(l.nodes) == 0 {
		l.failf(path, "it defines no node: name the slurm.conf that has the NodeName= lines, or put the output of \"scontrol show node\" in a file beside it")
	}
}
