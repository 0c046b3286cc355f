package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/dowser/dowser/demo"
	"github.com/dowser/dowser/server"
)

type demoCommand struct {
	Listen string  `default:"127.0.0.1:5433" help:"The loopback address to listen on."`
	HTTP   string  `name:"http" default:"127.0.0.1:0" help:"The loopback address of the console. Port 0 takes a free one."`
	Scale  float64 `default:"0.5" help:"The TPC-H scale. Each unit is 6 million line items."`
}

// Run shows the demo, then serves its lake until ctx ends.
func (c *demoCommand) Run(ctx context.Context) error {
	lake, err := demo.MakeLake(ctx, c.Scale, os.Stdout)
	if err != nil {
		return err
	}
	srv, err := server.Start(server.Config{Lake: lake, Listen: c.Listen, HTTP: server.HTTP{Listen: c.HTTP}})
	if err != nil {
		return err
	}
	if err := demo.Show(ctx, lake, srv.Addr(), os.Stdout); err != nil {
		return errors.Join(err, srv.Close())
	}
	announceConsole(srv)
	fmt.Printf("Serving until Ctrl-C. Connect with:\n  %s\n", psqlCommand(srv.Addr()))
	<-ctx.Done()
	return srv.Close()
}
