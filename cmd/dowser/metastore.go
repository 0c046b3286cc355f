package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dowser/dowser/metastore/dump"
	"github.com/dowser/dowser/metastore/transfer"
	"github.com/dowser/dowser/server"
)

// The exit statuses of the metastore commands, which are those of diff(1).
const (
	statusDiffers = 1
	statusTrouble = 2
)

// statusError ends the process with a status. If it has no cause, nothing is printed.
type statusError struct {
	status int
	cause  error
}

func (e statusError) Error() string { return fmt.Sprint(e.cause) }

// ExitCode implements kong.ExitCoder.
func (e statusError) ExitCode() int { return e.status }

// withStatus gives a mistake in a metastore command's arguments the status of any other trouble.
func withStatus(args []string, err error) error {
	if err != nil && args[0] == "metastore" {
		return statusError{statusTrouble, err}
	}
	return err
}

// exitQuietly ends the process if an error is only a status.
func exitQuietly(err error) {
	if e, ok := errors.AsType[statusError](err); ok && e.cause == nil {
		os.Exit(e.status)
	}
}

type metastoreCommand struct {
	Import importCommand `cmd:"" help:"Copy a Hive metastore's definitions into Dowser. Running it again resumes it, and applies changes."`
	Export exportCommand `cmd:"" help:"Copy Dowser's definitions into a Hive metastore."`
	Diff   diffCommand   `cmd:"" help:"Print what differs between a Hive metastore and Dowser. The status is 0 if nothing does, 1 if anything does, and 2 for trouble."`
}

// transferFlags are those of all three commands. The first five are serve's.
type transferFlags struct {
	Lake     string        `required:"" placeholder:"DIR|URL" help:"The lake, as it is given to serve."`
	State    string        `placeholder:"DIR" help:"The server's state folder. The default is that of serve."`
	Catalog  string        `placeholder:"URL" help:"The PostgreSQL database that holds the catalog, if the state folder does not."`
	Indexes  string        `placeholder:"DIR|URL" help:"Where indexes are kept. The default is _indexes in the lake."`
	Allow    []string      `placeholder:"DIR|URL" help:"Further folders and prefixes that tables may lie in."`
	Database string        `default:"lake" help:"Which of Dowser's databases. Hive's databases are its schemas."`
	Only     []string      `placeholder:"PATTERN" help:"Only what is named so: sales, sales.orders or 'sales.tmp_*'."`
	Timeout  time.Duration `default:"10m" help:"How long a running metastore may take to answer one call."`
}

type copyFlags struct {
	DryRun  bool `help:"Report what would change, and change nothing."`
	Replace bool `env:"-" help:"Overwrite a different table or function of the same name, and one that was changed later than its source."`
}

type importCommand struct {
	Source string `arg:"" help:"thrift://HOST:PORT, or a mysqldump of the metastore's database: a file, plain or gzipped, or - for standard input."`
	transferFlags
	copyFlags
	Probe bool `default:"true" negatable:"" help:"Look at each table's files, to report the tables that Dowser cannot query."`
}

type exportCommand struct {
	Target string `arg:"" help:"thrift://HOST:PORT."`
	transferFlags
	copyFlags
}

type diffCommand struct {
	Source string `arg:"" help:"thrift://HOST:PORT, or a mysqldump of the metastore's database: a file, plain or gzipped, or - for standard input."`
	transferFlags
}

// Run imports.
func (c *importCommand) Run(ctx context.Context) error {
	return between(ctx, c.transferFlags, c.Source, c.openSource, func(hive closingSource, dowser *transfer.Dowser, only transfer.Filter) (int, error) {
		options := transfer.Options{Only: only, DryRun: c.DryRun, Replace: c.Replace}
		if c.Probe {
			options.Unreadable = dowser.Unreadable
		}
		return transfer.Copy(ctx, hive, dowser, options, os.Stdout)
	})
}

// Run exports.
func (c *exportCommand) Run(ctx context.Context) error {
	return between(ctx, c.transferFlags, c.Target, c.dial, func(hive *transfer.Remote, dowser *transfer.Dowser, only transfer.Filter) (int, error) {
		return transfer.Copy(ctx, dowser, hive, transfer.Options{Only: only, DryRun: c.DryRun, Replace: c.Replace}, os.Stdout)
	})
}

// Run compares.
func (c *diffCommand) Run(ctx context.Context) error {
	return between(ctx, c.transferFlags, c.Source, c.openSource, func(hive closingSource, dowser *transfer.Dowser, only transfer.Filter) (int, error) {
		return transfer.Diff(ctx, hive, dowser, only, os.Stdout)
	})
}

// between opens both sides for work, which counts what went amiss, and turns its outcome into an exit status.
// Hive's side comes first, so that a bad dump is refused before the catalog is so much as created.
func between[Hive io.Closer](ctx context.Context, flags transferFlags, address string,
	open func(context.Context, string) (Hive, error), work func(Hive, *transfer.Dowser, transfer.Filter) (int, error),
) error {
	amiss, err := func() (int, error) {
		only, err := transfer.NewFilter(flags.Only)
		if err != nil {
			return 0, err
		}
		hive, err := open(ctx, address)
		if err != nil {
			return 0, err
		}
		defer hive.Close()
		srv, err := flags.openServer()
		if err != nil {
			return 0, err
		}
		defer func() { _ = srv.Close() }()
		editor, err := srv.Editor(transfer.Actor).In(ctx, flags.Database)
		if err != nil {
			return 0, err
		}
		return work(hive, transfer.NewDowser(editor), only)
	}()
	switch {
	case err != nil:
		return statusError{statusTrouble, err}
	case amiss > 0:
		return statusError{status: statusDiffers}
	}
	return nil
}

func (f transferFlags) openServer() (_ *server.Server, err error) {
	if f.State == "" {
		if f.State, err = defaultState(f.Lake); err != nil {
			return nil, fmt.Errorf("no state folder; choose one with --state: %w", err)
		}
	}
	return server.Open(server.Config{Lake: f.Lake, State: f.State, Catalog: f.Catalog, Indexes: f.Indexes, Allow: f.Allow})
}

func (f transferFlags) dial(ctx context.Context, address string) (*transfer.Remote, error) {
	return transfer.Dial(ctx, address, f.Timeout)
}

type closingSource interface {
	transfer.Source
	io.Closer
}

func (f transferFlags) openSource(ctx context.Context, source string) (closingSource, error) {
	if strings.Contains(source, "://") {
		return f.dial(ctx, source)
	}
	input, name := os.Stdin, "standard input"
	if source != "-" {
		file, err := os.Open(source)
		if errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("%s is no file, and a running metastore is named thrift://HOST:PORT", source)
		} else if err != nil {
			return nil, err
		}
		defer file.Close()
		input, name = file, source
	}
	d, err := dump.Read(ctx, input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return d, nil
}
