package yamlfile

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dryrack.example/dryrack/internal/lazy"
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

// commaNumber matches a number with a decimal comma and any unit, or a range of such. 1,500 may be thousands, and is left to be refused.
var commaNumber = lazy.Regexp(`^((0,\d+|\d+(,\d\d?|,\d{4,})?)(\.\.| step | ?[A-Za-z%/]*$))+$`)

// withPoints turns the decimal commas of the numbers under n into points.
func withPoints(n *yaml.Node) {
	// In {load: 0,9}, YAML sees a key 9 without a value.
	for i := 2; n.Kind == yaml.MappingNode && n.Style == yaml.FlowStyle && i+1 < len(n.Content); i += 2 {
		whole, rest := n.Content[i-1], n.Content[i]
		if whole.Tag == "!!int" && n.Content[i+1].Tag == "!!null" && rest.Line == whole.Line && rest.Column == whole.Column+len(whole.Value)+1 &&
			commaNumber().MatchString(whole.Value+","+rest.Value) {
			whole.Value, whole.Tag = whole.Value+","+rest.Value, "!!str"
			n.Content, i = slices.Delete(n.Content, i, i+2), i-2
		}
	}
	if n.Kind == yaml.ScalarNode && n.Style == 0 && strings.Contains(n.Value, ",") && commaNumber().MatchString(n.Value) {
		n.Value, n.Tag = strings.ReplaceAll(n.Value, ",", "."), ""
	}
	for _, inner := range n.Content {
		withPoints(inner)
	}
}
