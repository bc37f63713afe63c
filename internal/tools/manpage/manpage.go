// Package manpage writes a command's help as pages for man(1).
//
// Cobra's own generator reads the help as Markdown, which eats the stars of file
// patterns, and it cannot keep flags in their groups.
package manpage

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tomogl/tomogl/internal/setting"
)

// Pages returns the roff source for root and each of its commands, by file name.
func Pages(root *cobra.Command) map[string]string {
	pages := map[string]string{}
	for _, cmd := range append(commands(root), root) {
		pages[name(cmd)+".1"] = page(cmd)
	}
	return pages
}

func commands(parent *cobra.Command) (shown []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			shown = append(shown, cmd)
		}
	}
	return shown
}

func name(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// These characters would otherwise be typeset as others, and not survive a paste into a shell.
var escaper = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.")

// escape makes text literal, even at the start of a line.
func escape(text string) string { return escaper.Replace("\n" + text)[1:] }

func page(cmd *cobra.Command) string {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, ".SH %s\n%s", title, body)
		}
	}
	root, synopsis := cmd.Root(), cmd.UseLine()
	if cmd.HasAvailableSubCommands() {
		synopsis = cmd.CommandPath() + " COMMAND [flags]"
	}
	fmt.Fprintf(&text, ".TH %s 1 \"\" %s\n.nh\n.ad l\n", escape(strings.ToUpper(name(cmd))), root.Name())
	section("NAME", escape(name(cmd)+" - "+cmd.Short)+"\n")
	section("SYNOPSIS", escape(synopsis)+"\n")
	section("DESCRIPTION", paragraphs(cmd.Long))
	section("COMMANDS", commandList(cmd))
	section("OPTIONS", flagList(cmd.Flags()))
	section("EXAMPLES", paragraphs(cmd.Example))
	if cmd == root {
		section("SEE ALSO", "The manual is in share/doc/"+root.Name()+" under the prefix of the installation.\n")
	} else {
		section("SEE ALSO", ".BR "+root.Name()+" (1)\n")
	}
	return text.String()
}

// paragraphs fills plain text, and keeps the lines of a paragraph that has indented ones.
func paragraphs(text string) string {
	var roff strings.Builder
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		switch {
		case strings.Contains("\n"+paragraph, "\n "):
			fmt.Fprintf(&roff, ".PP\n.EX\n%s\n.EE\n", escape(paragraph))
		case paragraph != "":
			fmt.Fprintf(&roff, ".PP\n%s\n", escape(paragraph))
		}
	}
	return strings.TrimPrefix(roff.String(), ".PP\n")
}

func commandList(parent *cobra.Command) string {
	var roff strings.Builder
	for _, cmd := range commands(parent) {
		fmt.Fprintf(&roff, ".TP\n.BR %s (1)\n%s\n", escape(name(cmd)), escape(cmd.Short))
	}
	return roff.String()
}

func flagList(flags *pflag.FlagSet) string {
	var roff strings.Builder
	for _, group := range setting.Grouped(flags) {
		fmt.Fprintf(&roff, ".SS %s\n", escape(group.Name()))
		group.VisitAll(func(flag *pflag.Flag) {
			names := "--" + flag.Name
			if flag.Shorthand != "" {
				names = "-" + flag.Shorthand + ", " + names
			}
			value, usage := pflag.UnquoteUsage(flag)
			if value != "" && flag.DefValue != "" {
				usage += " (default " + flag.DefValue + ")"
			}
			fmt.Fprintf(&roff, ".TP\n\\fB%s\\fP \\fI%s\\fP\n%s\n", escape(names), escape(value), escape(usage))
		})
	}
	return roff.String()
}
