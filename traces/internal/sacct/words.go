package sacct

import (
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
)

// programOf returns sbatch, srun or salloc if word is a path to it.
func programOf(word string) string {
	if name := path.Base(word); name == "sbatch" || name == "srun" || name == "salloc" {
		return name
	}
	return ""
}

// takesValue has the long options of sbatch, srun and salloc. One whose value is optional takes it only after "=".
var takesValue = sync.OnceValue(func() map[string]bool {
	options := map[string]bool{}
	for name := range strings.FieldsSeq(`account acctg-freq array batch bb bbf begin chdir cluster-constraint clusters comment
		constraint container container-id container-image container-mounts container-name container-workdir core-spec
		cores-per-socket cpu-bind cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot
		dependency distribution epilog error exclude export export-file extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node
		gpus-per-socket gpus-per-task gres gres-flags hint input job-name jobid kill-on-invalid-dep licenses mail-type mail-user
		mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus mpi network nodefile nodelist nodes ntasks ntasks-per-core
		ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output partition power prefer priority profile prolog qos
		relative reservation segment signal sockets-per-node switches task-epilog task-prolog tasks-per-node thread-spec threads
		threads-per-core time time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey wrap`) {
		options[name] = true
	}
	for name := range strings.FieldsSeq(`contiguous exact exclusive hold immediate nice no-kill no-requeue no-shell overcommit
		oversubscribe parsable pty quiet reboot requeue spread-job use-min-nodes verbose wait x11`) {
		options[name] = false
	}
	return options
})

var shortOptions = [128]string{
	'A': "account", 'a': "array", 'B': "extra-node-info", 'b': "begin", 'C': "constraint", 'c': "cpus-per-task", 'D': "chdir",
	'd': "dependency", 'e': "error", 'F': "nodefile", 'G': "gpus", 'H': "hold", 'I': "immediate", 'i': "input", 'J': "job-name",
	'L': "licenses", 'M': "clusters", 'm': "distribution", 'N': "nodes", 'n': "ntasks", 'O': "overcommit", 'o': "output",
	'p': "partition", 'q': "qos", 'r': "relative", 'S': "core-spec", 's': "oversubscribe", 'T': "threads", 't': "time",
	'w': "nodelist", 'x': "exclude",
}

// longOption completes an abbreviation, as getopt does.
func longOption(name string) string {
	if _, ok := takesValue()[name]; ok {
		return name
	}
	var found []string
	for full := range takesValue() {
		if strings.HasPrefix(full, name) {
			found = append(found, full)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return name
}

// optionsIn yields the long name and the value of each option in the words after the program, up to the script.
// Slurm keeps no quotes, so a value with spaces looks like several words: the job's name, if known, settles that.
func optionsIn(words []string, jobName string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		inText, wrapped := false, false
		for len(words) > 0 {
			word := words[0]
			if words = words[1:]; word == "--" && !wrapped || word == "sbatch" {
				return
			}
			if len(word) < 2 || word[0] != '-' {
				if !wrapped && (!inText || looksLikeScript(word)) {
					return
				}
				continue
			}
			names, value, given := splitOption(word)
			name := names[len(names)-1]
			if wrapped && (!strings.HasPrefix(word, "--"+name) || !onlyForJobs(name)) {
				continue
			}
			if !given && takesValue()[name] && len(words) > 0 {
				value, words = words[0], words[1:]
			}
			inText, wrapped = name == "comment" || name == "extra" || name == "job-name", wrapped || name == "wrap"
			if parts := strings.Fields(jobName); name == "job-name" && len(parts) > 0 && parts[0] == value &&
				len(words) >= len(parts)-1 && slices.Equal(words[:len(parts)-1], parts[1:]) {
				words, inText = words[len(parts)-1:], false
			}
			for _, flag := range names[:len(names)-1] {
				if !yield(flag, "") {
					return
				}
			}
			if !yield(name, strings.Trim(value, `"'`)) {
				return
			}
		}
	}
}

// splitOption reads "--name=value", or letters of which the last may have a value, as in "-HN2".
func splitOption(word string) (names []string, value string, given bool) {
	if long, ok := strings.CutPrefix(word, "--"); ok {
		long, value, given = strings.Cut(long, "=")
		return []string{longOption(long)}, value, given
	}
	for i := 1; i < len(word); i++ {
		name := shortOptions[word[i]&127]
		if names = append(names, name); takesValue()[name] || name == "immediate" {
			return names, word[i+1:], i+1 < len(word)
		}
	}
	return names, "", false
}

func looksLikeScript(word string) bool {
	return strings.Contains(word, "/") || slices.Contains([]string{".sh", ".bash", ".sbatch", ".slurm", ".job", ".sub", ".py"}, path.Ext(word))
}

// onlyForJobs tells the options that may follow --wrap from those of the command in it, which is often srun.
func onlyForJobs(name string) bool {
	return slices.Contains([]string{
		"array", "begin", "dependency", "hold", "kill-on-invalid-dep", "nice", "no-requeue", "partition", "qos", "reservation", "time-min",
	}, name)
}
