// Dowser serves a data lake to Postgres clients, and speeds their queries with indexes.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands has a field for each subcommand. A Run method may ask for a
// context.Context, which ends on SIGINT or SIGTERM.
type commands struct {
	Demo    demoCommand    `cmd:"" help:"Make a sample lake, index it, show the gain and serve it."`
	Serve   serveCommand   `cmd:"" help:"Serve a lake to Postgres clients."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

func newParser(cli *commands) *kong.Kong {
	return kong.Must(cli,
		kong.Name("dowser"),
		kong.Description("Query a data lake from any Postgres client, with indexes."),
		kong.DefaultEnvars("DOWSER"),
		serveDefaults,
	)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := newParser(&commands{})
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	command.BindTo(ctx, (*context.Context)(nil))
	parser.FatalIfErrorf(command.Run())
}
