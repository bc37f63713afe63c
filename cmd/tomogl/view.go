package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/view"
)

type viewFlags struct {
	port              uint16
	noBrowser, volume bool
}

func viewCommand() *cobra.Command {
	f := &viewFlags{}
	cmd := &cobra.Command{
		Use:   "view INPUT [SECOND]",
		Short: "See a slice follow its settings in a browser, or look at volumes",
		Long: `Serve a page on which one slice follows its settings, with the command that makes it.
The page can then run the whole volume. recon's flags are where it starts.

If INPUT is one of recon's outputs, the page shows it in three planes. With a SECOND
volume it shows both, and their difference.

The page's address is the first line of standard output. Only those who have it get in.
It is served at 127.0.0.1 until Ctrl-C; from another machine, use an SSH tunnel.`,
		Example: `  tomogl view scan.h5
  tomogl view scan.h5 --rings all --port 8000 --no-browser
  tomogl view slices/
  tomogl view before.zarr after.zarr`,
		Args: func(cmd *cobra.Command, args []string) error {
			return takes([]string{"INPUT", "SECOND"}[:min(max(len(args), 1), 2)]...)(cmd, args)
		},
		RunE: action(f.run),
	}
	cmd.Flags().Uint16Var(&f.port, "port", 0, "the port, a number `N`; by default any that is free")
	cmd.Flags().BoolVar(&f.noBrowser, "no-browser", false, "only print the address")
	cmd.Flags().BoolVar(&f.volume, "volume", false, "INPUT is a volume, though tomogl did not reconstruct it")
	bind(cmd, except(func(row *setting.Row) bool { return row == setting.JSON.Row }, scanGroups(setting.OutputGroup, setting.MachineGroup))...)
	return cmd
}

func (f *viewFlags) run(ctx context.Context, c *console, args []string) (err error) {
	// The lines that are kept live long, and would otherwise earn as much garbage again.
	const garbage = 15 // per cent
	debug.SetGCPercent(garbage)
	viewer, err := view.Open(ctx, args, f.volume, c.settings, c)
	defer func() { err = errors.Join(err, viewer.Close()) }()
	if err != nil {
		return err
	}
	listener, address, err := viewer.Listen(int(f.port))
	if err != nil {
		return err
	}
	fmt.Fprintln(c.stdout, address)
	_, port, _ := net.SplitHostPort(listener.Addr().String()) // a listener's address has both
	c.Note(fmt.Sprintf("open that address; from another machine, first run ssh -L %s:127.0.0.1:%[1]s to this one. Ctrl-C stops", port))
	if !f.noBrowser && view.HasScreen() {
		tidy, err := view.Launch(address)
		defer tidy()
		if err != nil {
			c.Note("no browser was opened: " + err.Error())
		}
	}
	return viewer.Serve(ctx, listener, c.screen.stderr)
}
