package yamlfile

import (
	"regexp"
	"strings"

	"dryrack.example/dryrack/internal/textfile"
)

// asMeant undoes what typing or pasting does to a text, where YAML would refuse or misread it. Lines keep their numbers.
func asMeant(text string) string { return withoutTabs(plainSpaces(textfile.WithoutPrompts(text))) }

// plainSpaces replaces the no-break spaces that a web page leaves in indentation and after punctuation.
func plainSpaces(text string) string {
	const noBreak = "\u00a0"
	if !strings.Contains(text, noBreak) {
		return text
	}
	return regexp.MustCompile(`(?m)(^|[:,-])[ \x{a0}]+`).ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, noBreak, " ") })
}

// withoutTabs indents with spaces a text that is indented only with tabs. Beside spaces, a tab could be of any width.
func withoutTabs(text string) string {
	if !strings.Contains(text, "\n\t") || regexp.MustCompile(`(?m)^ +[^ #\n]`).MatchString(text) {
		return text
	}
	return regexp.MustCompile(`(?m)^\t+`).ReplaceAllStringFunc(text, func(tabs string) string { return strings.Repeat("  ", len(tabs)) })
}

// uncurled removes the quotes that a word processor makes, which YAML takes for a part of the value.
func uncurled(value string) string {
	const curly = "“”„‘’"
	if inner := strings.TrimLeft(value, curly); inner != value && strings.TrimRight(inner, curly) != inner {
		return strings.TrimRight(inner, curly)
	}
	return value
}
