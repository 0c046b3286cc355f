package console

import (
	_ "embed" // for the OpenAPI document
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dowser/dowser/console/pages"
	"github.com/dowser/dowser/types"
)

//go:embed openapi.json
var document []byte

const (
	apiRoot      = "/api/v1"
	databaseRoot = apiRoot + "/databases/{database}"
	tableRoot    = databaseRoot + "/tables/{schema}/{table}"
)

// Route is something that can be asked of the server.
type Route struct {
	Method, Path string
	// Query names the query parameters that it takes. Any other is refused.
	Query []string
	// Public is set if it needs no login.
	Public bool
	// work returns the reply, which is sent once the request has given up its turn.
	work func(*request) (http.Handler, error)
}

// Routes lists all but the browser's pages.
func Routes() []Route {
	return []Route{
		{Method: "GET", Path: "/healthz", Public: true, work: getHealth},
		{Method: "GET", Path: "/metrics", work: getMetrics},
		{Method: "GET", Path: apiRoot + "/openapi.json", Public: true, work: getDocument},
		{Method: "GET", Path: apiRoot + "/session", Public: true, work: getSession},
		{Method: "POST", Path: apiRoot + "/session", Public: true, work: logIn},
		{Method: "DELETE", Path: apiRoot + "/session", Public: true, work: logOut},
		{Method: "GET", Path: apiRoot + "/tasks/{task}", work: getTask},
		{Method: "DELETE", Path: apiRoot + "/tasks/{task}", work: cancelTask},

		{Method: "GET", Path: apiRoot + "/databases", Query: paged(), work: listDatabases},
		schemas.at(databaseRoot + "/schemas"),
		tables.at(databaseRoot + "/tables"),
		{Method: "GET", Path: tableRoot, work: getRelation},
		partitions.at(tableRoot + "/partitions"),
		search.at(databaseRoot + "/search"),
		history.at(databaseRoot + "/history"),

		indexes.at(databaseRoot + "/indexes"),
		{Method: "POST", Path: databaseRoot + "/indexes/{schema}/{index}/refresh", work: refreshIndex},
		queries.at(databaseRoot + "/queries"),
		advice.at(databaseRoot + "/advice"),
		{Method: "POST", Path: databaseRoot + "/advice/accept", work: acceptAdvice},
		{Method: "POST", Path: databaseRoot + "/explain", work: explain},

		profiles.at(databaseRoot + "/profiles"),
		partitionProfiles.at(tableRoot + "/profiles"),
		growth.at(databaseRoot + "/growth"),
		totalGrowth.at(databaseRoot + "/growth/total"),
		rules.at(databaseRoot + "/rules"),
		{Method: "POST", Path: databaseRoot + "/rules", work: createRule},
		{Method: "DELETE", Path: databaseRoot + "/rules/{rule}", work: onRule("dowser.drop_rule")},
		{Method: "POST", Path: databaseRoot + "/rules/{rule}/pause", work: onRule("dowser.pause_rule")},
		{Method: "POST", Path: databaseRoot + "/rules/{rule}/resume", work: onRule("dowser.resume_rule")},
		{Method: "POST", Path: databaseRoot + "/rules/{rule}/dry-run", Query: paged(), work: tryRule},
		{Method: "POST", Path: databaseRoot + "/rules/{rule}/run", work: runRule},
		{Method: "POST", Path: tableRoot + "/restore", work: restorePartition},
		jobs.at(databaseRoot + "/jobs"),
	}
}

func getDocument(*request) (http.Handler, error) { return ok(json.RawMessage(document)), nil }

func (s *Server) router() http.Handler {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, route := range Routes() {
		counter := s.requests.MustCurryWith(prometheus.Labels{"route": route.Path})
		mux.Handle(route.Method+" "+route.Path, promhttp.InstrumentHandlerCounter(counter, s.handler(route)))
		methods[route.Path] = append(methods[route.Path], route.Method)
	}
	for path, allowed := range methods {
		mux.Handle(path, onlyMethods(allowed...))
	}
	mux.Handle("/api/", failed(types.Errorf(types.UndefinedObject, "there is no such route").WithHint(apiRoot+"/openapi.json lists them.")))
	files := http.FileServerFS(pages.Files)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if slices.Contains([]string{"GET", "HEAD"}, r.Method) {
			files.ServeHTTP(w, r)
		} else {
			onlyMethods("GET").ServeHTTP(w, r)
		}
	})
	return mux
}

func onlyMethods(allowed ...string) http.Handler {
	list := strings.Join(allowed, ", ")
	refusal := failed(withStatus(http.StatusMethodNotAllowed, types.Errorf(types.FeatureNotSupported, "this route takes only %s", list)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", list)
		refusal.ServeHTTP(w, r)
	})
}
