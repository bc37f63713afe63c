package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/version"
)

// subcommands returns the commands in the order of the help. Each has a file of
// its own, binds its settings with [bind] and runs through [action].
func subcommands() []*cobra.Command {
	return []*cobra.Command{
		reconCommand(),
		viewCommand(),
		submitCommand(),
		prepareCommand(),
		infoCommand(),
		centerCommand(),
		sweepCommand(),
		compareCommand(),
		diffCommand(),
		phantomCommand(),
		projectCommand(),
		devicesCommand(),
		selftestCommand(),
		benchCommand(),
		initCommand(),
		manPagesCommand(),
		workerCommand(),
	}
}

// The exit statuses, as diff(1) has them.
const (
	statusDone      = 0
	statusDifferent = 1
	statusTrouble   = 2
)

// errDifferent ends a command with status 1, after it has printed its result.
var errDifferent = errors.New("different")

// reportedError ends a command with status 2, after it has printed its result.
type reportedError struct{ error }

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "tomogl",
		Short: "Reconstruct tomography scans, with the same bits on the GPU and the CPU",
		Long: `tomogl turns tomography scans into slices by filtered backprojection or iterative
methods, with the same bits on the GPU and on the CPU.

Exit status: 0 done or equal, 1 different or self-test failed, 2 trouble.`,
		Example: `  tomogl phantom -o demo/scan.tif
  tomogl info demo/scan.tif
  tomogl recon demo/scan.tif -o demo/slices.tif --preview demo/slices.png`,
		Version:       version.Text() + " " + runtime.GOOS + "/" + runtime.GOARCH,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(subcommands()...)
	root.SetVersionTemplate("tomogl {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.SetUsageFunc(usage)
	return root
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return statusDone
	case errors.Is(err, errDifferent):
		return statusDifferent
	}
	fmt.Fprintf(stderr, "tomogl: %v\n", err)
	if errors.As(err, new(reportedError)) {
		return statusTrouble
	}
	// The command line is searched too, since parsing may have stopped before the flag.
	if slices.Contains(args, "--json") || wantsJSON(cmd) {
		_ = printJSON(stdout, map[string]string{"error": err.Error(), "version": version.Text()}) // the status and standard error tell it already
	}
	return statusTrouble
}

// takes checks that a command has exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if join := cmd.Flags().Lookup(setting.Join.Name); join != nil && join.Changed { // the parts count as one
			args = args[:min(len(args), len(names))]
		}
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing: the form is %s", names[len(args)], cmd.UseLine())
		case len(args) > len(names)+1 && len(names) > 0:
			return fmt.Errorf("%d arguments are too many for %s: put a pattern in quotes, so that the shell leaves it whole", len(args), cmd.CommandPath())
		case len(args) > len(names):
			return fmt.Errorf("the argument %q is one too many: the form is %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}

func explainFlagError(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		hint := setting.Suggest("--"+unknown.GetSpecifiedName(), names)
		if hint != "" && unknown.GetSpecifiedShortnames() == "" {
			return fmt.Errorf("%w%s", err, hint)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// usage is cobra's, with the flags in groups and wrapped to the terminal.
func usage(cmd *cobra.Command) error {
	const narrowest, widest = 80, 120
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		width = widest
	}
	text := "Usage:\n  " + cmd.UseLine() + "\n"
	if cmd.HasAvailableSubCommands() {
		text = "Usage:\n  " + cmd.CommandPath() + " COMMAND [flags]\n\nCommands:\n"
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				text += fmt.Sprintf("  %-12s%s\n", sub.Name(), sub.Short)
			}
		}
	}
	if cmd.HasExample() {
		text += "\nExamples:\n" + cmd.Example + "\n"
	}
	for _, group := range setting.Grouped(cmd.Flags()) {
		text += fmt.Sprintf("\n%s flags:\n%s", group.Name(), group.FlagUsagesWrapped(min(max(width, narrowest), widest)))
	}
	_, err = io.WriteString(cmd.OutOrStderr(), text)
	return err
}
