// Package slurm writes batch scripts and hands them to sbatch.
//
// Whatever a word of a command holds, the shell takes it as text. File names
// never reach an #SBATCH line, since Slurm has its own quoting and expands % in some.
package slurm

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Word is one word of a command, as the shell reads it.
type Word string

// TaskID expands to a task's index in its job array.
const TaskID Word = `"${SLURM_ARRAY_TASK_ID:?this script runs as a job array}"`

var plain = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote returns the word that stands for text. It is one printable line, because
// sbatch refuses some line ends and takes some lines for options wherever they stand.
func Quote(text string) Word {
	if plain.MatchString(text) {
		return Word(text)
	}
	var word strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\'':
			word.WriteString(`'\''`)
		case r == '\n': // which $(...) would drop
			word.WriteString(`'"$newline"'`)
		case r == utf8.RuneError || !unicode.IsPrint(r):
			word.WriteString(`'"$(printf '`)
			for _, b := range []byte(text[:size]) {
				fmt.Fprintf(&word, `\%03o`, b)
			}
			word.WriteString(`')"'`)
		default:
			word.WriteRune(r)
		}
		text = text[size:]
	}
	return Word("'" + word.String() + "'")
}

// Job is a batch job that runs one command.
type Job struct {
	// Options are sbatch's, each as --name or --name=value. Later ones win.
	Options []string
	// Dir is the absolute path of the folder in which the command runs.
	Dir string
	// Unset names the variables that the command must not inherit.
	Unset   []string
	Command []Word
}

var option = regexp.MustCompile(`^--[a-z][a-z0-9-]*(=[^\pC]*)?$`)

// CheckOption returns an error unless text can be one of a job's Options.
func CheckOption(text string) error {
	if !option.MatchString(text) {
		return fmt.Errorf("%q is not one option of sbatch: write it on one line as --name or --name=value", text)
	}
	return nil
}

// Name makes a job's name from any text.
func Name(text string) string {
	const longest = 60
	name := regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(text, "_")
	return name[:min(len(name), longest)]
}

// Script returns the job as a POSIX shell script. Its Options must pass [CheckOption].
func (j Job) Script() string {
	script := "#!/bin/sh\n"
	for _, option := range j.Options {
		if name, value, _ := strings.Cut(option, "="); !plain.MatchString(option) {
			option = name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
		}
		script += "#SBATCH " + option + "\n"
	}
	body := "cd " + string(Quote(j.Dir)) + "\n"
	if len(j.Unset) > 0 {
		body += "unset"
		for _, name := range j.Unset {
			body += " " + string(Quote(name))
		}
		body += "\n"
	}
	body += "exec"
	for i, word := range j.Command {
		if i > 1 && j.Command[i-1] != "--" {
			body += " \\\n   "
		}
		body += " " + string(word)
	}
	if script += "set -eu\n"; strings.Contains(body, "$newline") {
		script += "newline='\n'\n"
	}
	return script + body + "\n"
}
