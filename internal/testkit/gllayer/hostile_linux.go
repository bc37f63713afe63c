//go:build cgo

package gllayer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// verdictBinding is the last storage block that every device has. A hostile shader
// leaves in it the number of a line with an index out of range.
const verdictBinding = 7

const prelude = `
layout(std430, binding = %d) buffer HostileVerdict { int hostileVerdict; };
int hostileLine = 0;
int hostileIndex(int index, int count, int line) {
    if (index < 0 || index >= count) hostileLine = line;
    return clamp(index, 0, count - 1);
}
#define HOSTILE_THREADS int(gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z)
#define main hostileMain
`

// reversals turn each of a thread's numbers round.
var reversals = strings.NewReplacer(
	"gl_LocalInvocationID", "(gl_WorkGroupSize - 1u - gl_LocalInvocationID)",
	"gl_LocalInvocationIndex", "(uint(HOSTILE_THREADS) - 1u - gl_LocalInvocationIndex)",
	"gl_WorkGroupID", "(gl_NumWorkGroups - 1u - gl_WorkGroupID)",
	"gl_GlobalInvocationID", "(gl_NumWorkGroups * gl_WorkGroupSize - 1u - gl_GlobalInvocationID)",
)

var (
	comment = regexp.MustCompile(`//.*`)
	word    = regexp.MustCompile(`[A-Za-z_]\w*`)
	// A constant's value has only numbers and the names of other constants.
	definition  = regexp.MustCompile(`(?m)^#define (\w+) (.*)|\b([A-Z][A-Z_]*) = ([^,;]*)`)
	indexedName = regexp.MustCompile(`^[A-Za-z_][\w.]*`)
	sharedList  = regexp.MustCompile(`(?m)^shared (\w+) (.*);`)
)

// hostile returns a shader that has the same results as source only if that is right.
func hostile(source string, reversed bool) string {
	version, body, _ := strings.Cut(comment.ReplaceAllString(source, ""), "\n")
	if reversed {
		body = reversals.Replace(body)
	}
	var calls strings.Builder
	body = sharedList.ReplaceAllStringFunc(constantsOf(body).checkIndices(body), func(declaration string) string {
		// The declaration may be in an #if, so a macro tells whether it was compiled.
		name := fmt.Sprint("hostileSpoil", calls.Len())
		fmt.Fprintf(&calls, "#ifdef %s\n%[1]s\n#endif\n", name)
		parts := sharedList.FindStringSubmatch(declaration)
		return fmt.Sprintf("%s\n#define %s %s", declaration, name, spoil(parts[1], parts[2]))
	})
	return version + fmt.Sprintf(prelude, verdictBinding) + body + "\n#undef main\nvoid main() {\n" + calls.String() +
		"barrier();\nhostileMain();\nif (hostileLine > 0) atomicMax(hostileVerdict, hostileLine);\n}\n"
}

// spoil returns the statements that fill a list of shared variables with rubbish.
func spoil(kind, list string) (statements string) {
	for declarator := range strings.SplitSeq(list, ",") {
		element := indexedName.FindString(strings.TrimSpace(declarator))
		for depth := range strings.Count(declarator, "[") {
			first, step := "0", "1"
			if depth == strings.Count(declarator, "[")-1 {
				first, step = "int(gl_LocalInvocationIndex)", "HOSTILE_THREADS"
			}
			statements += fmt.Sprintf("for (int i%d = %s; i%[1]d < %[3]s.length(); i%[1]d += %[4]s) ", depth, first,
				element, step)
			element += fmt.Sprintf("[i%d]", depth)
		}
		statements += fmt.Sprintf("%s = %s(0x6b5a4c3d); ", element, kind)
	}
	return statements
}

// constants are the names that a shader gives to numbers.
type constants map[string]bool

func constantsOf(text string) constants {
	c := constants{}
	for _, match := range definition.FindAllStringSubmatch(text, -1) {
		c[match[1]+match[3]] = c.hasAll(match[2] + match[4])
	}
	return c
}

func (c constants) hasAll(expression string) bool {
	return !slices.ContainsFunc(word.FindAllString(expression, -1), func(name string) bool { return !c[name] })
}

// checkIndices passes every index through hostileIndex. It leaves the constant ones, which
// the compiler checks, and with them the sizes in declarations.
func (c constants) checkIndices(text string) string {
	var out strings.Builder
	array := "" // the expression that ends here, with 0 for its own indices
	for len(text) > 0 {
		if text[0] != '[' {
			token := text[:max(len(indexedName.FindString(text)), 1)]
			if token == "." || strings.HasSuffix(array, ".") {
				array += token
			} else {
				array = token
			}
			out.WriteString(token)
			text = text[len(token):]
			continue
		}
		end := closingBracket(text)
		if index := text[1:end]; c.hasAll(index) {
			out.WriteString(text[:end+1])
		} else {
			fmt.Fprintf(&out, "[hostileIndex(int(%s), %s.length(), __LINE__)]", c.checkIndices(index), array)
		}
		array, text = array+"[0]", text[end+1:]
	}
	return out.String()
}

func closingBracket(text string) int {
	for i, depth := 0, 0; ; i++ {
		switch text[i] {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return i
			}
		}
	}
}
