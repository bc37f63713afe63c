package release

import (
	"regexp"
	"slices"
	"testing"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  +(.*)$`)
	wrapping    = regexp.MustCompile(`\n {8,}`)
	defaultNote = regexp.MustCompile(`\(default "?(.*?)"?\)$`)
	keyLine     = regexp.MustCompile(`(?m)^#([a-z-]+):`)
)

// TestFlags reads every command's flags from its help.
func TestFlags(t *testing.T) {
	help := printed(t, "--help")
	flags := flagsIn("tomogl", help)
	for _, match := range commandLine.FindAllStringSubmatch(help, -1) {
		flags = append(flags, flagsIn(match[1], printed(t, match[1], "--help"))...)
	}
	noneLost(t, "flags.txt", flags)
}

// flagsIn returns a line for each flag in a command's help, and another for its shorthand.
func flagsIn(command, help string) []string {
	var lines []string
	for _, match := range flagLine.FindAllStringSubmatch(wrapping.ReplaceAllString(help, " "), -1) {
		shorthand, name, placeholder, meaning := match[1], match[2], match[3], match[4]
		line := command + " " + name
		if placeholder != "" {
			line += " VALUE"
		}
		if note := defaultNote.FindStringSubmatch(meaning); note != nil {
			line += ", by default " + note[1]
		}
		lines = append(lines, line)
		if shorthand != "" {
			lines = append(lines, command+" "+shorthand+" for "+name)
		}
	}
	return lines
}

// configKeys reads the keys from the file that init writes.
func configKeys(t *testing.T) []string {
	t.Helper()
	var keys []string
	for _, match := range keyLine.FindAllStringSubmatch(printed(t, "init", "-"), -1) {
		keys = append(keys, match[1])
	}
	return keys
}

// TestConfigKeys checks that every key is still offered, and that TestCommands shows its effect.
func TestConfigKeys(t *testing.T) {
	noneLost(t, "keys.txt", configKeys(t))

	keys := readLines(t, "keys.txt")
	var respelled []string
	for _, line := range readLines(t, "commands.txt") {
		for _, step := range parseSteps(line) {
			settings, _ := step.settings(keys)
			for key := range settings {
				respelled = append(respelled, key)
			}
		}
	}
	for _, key := range keys {
		if !slices.Contains(respelled, key) {
			t.Errorf("no line of commands.txt tries %s as a variable and in a config file", key)
		}
	}
}

func noneLost(t *testing.T, file string, today []string) {
	t.Helper()
	if recording() {
		writeLines(t, file, today)
	}
	for _, line := range readLines(t, file) {
		if !slices.Contains(today, line) {
			t.Errorf("lost or changed since the release: %s", line)
		}
	}
}
