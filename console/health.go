package console

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/types"
)

// checkTimeout is how long the catalog and the engine each have to answer.
const checkTimeout = 3 * time.Second

const healthy, failing = "ok", "failing"

// getHealth needs no login, so the causes go only to the log, and callers who overlap share one check.
func getHealth(r *request) (http.Handler, error) {
	s := r.server
	shared, _, _ := s.checking.Do("", func() (any, error) {
		report := map[string]string{"status": healthy}
		for name, check := range map[string]func(context.Context) error{"catalog": s.services.Catalog.Ping, "engine": s.pingEngine} {
			ctx, cancel := context.WithTimeout(s.lifetime, checkTimeout)
			report[name] = healthy
			if err := check(ctx); err != nil {
				slog.Warn("a health check failed", "check", name, "error", err)
				report[name], report["status"] = failing, failing
			}
			cancel()
		}
		if report["status"] == failing {
			return jsonReply(http.StatusServiceUnavailable, report), nil
		}
		return ok(report), nil
	})
	reply, _ := shared.(http.Handler)
	return reply, nil
}

func (s *Server) pingEngine(ctx context.Context) error {
	rows, err := s.services.Engine.Query(ctx, duckdb.Query{SQL: "SELECT 1", Whole: true})
	if err == nil {
		_, err = types.Collect(rows, 1)
	}
	return err
}
