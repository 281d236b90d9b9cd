package textfile

import (
	"strings"

	"dryrack.example/dryrack/internal/lazy"
)

// prompt matches those of bash, zsh, PowerShell and cmd, after the name of any environment.
var prompt = lazy.Regexp(`^(\(\S+\) )?(` +
	`(\[[\w.-]+@[^\]]+\]|[\w.-]+@[\w.-]+(:[^$#>,;|\t]*| \S+)?|-?\w*sh-[\d.]+) ?[$#%>]( |$)|` +
	`(PS [A-Z/]|[A-Z]:\\)[^>,;|\t]*>|\$( +[\w./=%-]+( |$)|$))`)

// IsPrompt reports whether line came along when the text was copied: a shell's prompt with its command, or a Markdown fence.
func IsPrompt(line string) bool {
	line = strings.TrimSpace(line)
	start := line[:min(len(line), 64)]
	return strings.HasPrefix(line, "```") ||
		(strings.IndexByte(start, '@') >= 0 || strings.IndexByte(start, '$') >= 0 || strings.HasPrefix(line, "PS ") || strings.Contains(start, `:\`)) && prompt().MatchString(line)
}

// WithoutPrompts empties the lines that are prompts, so that the others keep their numbers. An indented line is left, as it may be a value.
func WithoutPrompts(text string) string {
	var kept strings.Builder
	from, at := 0, 0
	for line := range strings.Lines(text) {
		if line[0] > ' ' && IsPrompt(line) {
			kept.WriteString(text[from:at])
			from = at + len(strings.TrimSuffix(line, "\n"))
		}
		at += len(line)
	}
	return kept.String() + text[from:]
}
