// Package slurmjob submits a sweep to a real Slurm: an array of shards, and a job that merges when they have ended.
package slurmjob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/ledger"
	"dryrack.example/dryrack/internal/shellword"
)

const mark = "#!/bin/sh\n# Written by dryrack sweep --slurm.\n"

// Array is what to submit.
type Array struct {
	// Command runs the whole sweep, in the folder Here.
	Command []string
	Here    string
	// Folder, an absolute path, gets the scripts and their logs.
	Folder string
	Tasks  int
	// Options are the user's, for sbatch.
	Options []string
}

// Write writes the two scripts. A user's text is in them only as quoted words, and never in an #SBATCH line.
func (a Array) Write() error {
	if filepath.Separator == '/' && strings.Contains(a.Folder, `\`) {
		return fmt.Errorf("%s has a backslash, which Slurm drops from the path of a log: choose another --out", a.Folder)
	}
	if err := os.MkdirAll(a.Folder, 0o777); err != nil {
		return err
	}
	run := "cd " + shellword.Join(a.Here) + " || exit\nexec " + shellword.Join(a.Command...)
	for _, script := range [][2]string{
		{"cells.sh", fmt.Sprintf("#SBATCH --job-name=dryrack-sweep\n#SBATCH --array=1-%d\n"+
			`%s --shard "$SLURM_ARRAY_TASK_ID/%[1]d" --workers "${SLURM_CPUS_PER_TASK:-1}"`, a.Tasks, run)},
		{"merge.sh", "#SBATCH --job-name=dryrack-merge\n" + run + " --merge"},
	} {
		path := filepath.Join(a.Folder, script[0])
		if old, err := os.ReadFile(path); err == nil && !strings.HasPrefix(string(old), mark) {
			return fmt.Errorf("%s exists and dryrack did not write it: move it away, or choose another folder", path)
		}
		if err := ledger.Put(path, []byte(mark+script[1]+"\n")); err != nil {
			return err
		}
	}
	return nil
}

// Submit submits the scripts, and returns the ids of their jobs.
func (a Array) Submit(ctx context.Context) (cells, merge string, err error) {
	if cells, err = a.sbatch(ctx, "cells-%A-%a.log", "cells.sh"); err != nil {
		return "", "", err
	}
	// afterany, since the cells that did run are worth having.
	if merge, err = a.sbatch(ctx, "merge-%j.log", "--dependency=afterany:"+cells, "merge.sh"); err != nil {
		err = fmt.Errorf("the cells were submitted as job %s, but not the job that merges them: when they have ended, run the sweep with --merge. %w", cells, err)
	}
	return cells, merge, err
}

func (a Array) sbatch(ctx context.Context, log string, words ...string) (string, error) {
	// Slurm reads the whole path of a log as a pattern.
	log = filepath.Join(strings.ReplaceAll(a.Folder, "%", "%%"), log)
	command := exec.CommandContext(ctx, "sbatch", slices.Concat([]string{"--parsable", "--output=" + log}, a.Options, words)...)
	command.Dir = a.Folder
	printed, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("sbatch refused the job: give it what it needs with --sbatch=OPTION, or use fewer --tasks. It said:\n%s", strings.TrimSpace(string(exit.Stderr)))
	} else if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("--slurm needs sbatch, which is not on the PATH: run this on a login node of the cluster")
	} else if err != nil {
		return "", err
	}
	// A site's wrapper may print lines of its own first. The last is "ID" or "ID;CLUSTER".
	lines := strings.Split(strings.TrimSpace(string(printed)), "\n")
	id, _, _ := strings.Cut(strings.TrimSpace(lines[len(lines)-1]), ";")
	if _, err := strconv.ParseUint(id, 10, 64); err != nil {
		return "", fmt.Errorf("sbatch printed %q, which is no job id: check with squeue whether it submitted anything", printed)
	}
	return id, nil
}
