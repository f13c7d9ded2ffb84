package jsonschema

import (
	"regexp"
	"regexp/syntax"
	"slices"
)

var escape = regexp.MustCompile(`\\u[0-9A-Fa-f]{4}|\\.`)

// toRE2 rewrites JavaScript's \uXXXX, which RE2 spells \x{XXXX}.
func toRE2(pattern string) string {
	return escape.ReplaceAllStringFunc(pattern, func(match string) string {
		if len(match) == len(`\u0000`) {
			return `\x{` + match[2:] + "}"
		}
		return match
	})
}

// isRegexp is the format "regex". v5 would compile the expression, which can
// cost a thousand times its size and finds no more faults.
func isRegexp(value any) bool {
	text, ok := value.(string)
	if !ok {
		return true
	}
	_, err := syntax.Parse(text, syntax.Perl)
	return err == nil
}

// excludes reports whether pattern is known to match no string that holds r.
func excludes(pattern *regexp.Regexp, r rune) bool {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil || tree.Op != syntax.OpConcat || tree.Sub[0].Op != syntax.OpBeginText || tree.Sub[len(tree.Sub)-1].Op != syntax.OpEndText {
		return false
	}
	program, err := syntax.Compile(tree.Simplify())
	return err == nil && !slices.ContainsFunc(program.Inst, func(i syntax.Inst) bool { return i.Rune != nil && i.MatchRune(r) })
}
