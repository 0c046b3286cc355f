package grants

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/dowser/dowser/console"
	"github.com/dowser/dowser/tests/harness"
)

const lakeAPI = "/api/v1/databases/lake"

// askHTTP returns the body of a reply to a role, and its SQLSTATE if it is an error.
func askHTTP(t *testing.T, l *harness.Lake, role, method, path, body string) (said, code string) {
	request, err := http.NewRequestWithContext(t.Context(), method, l.Server.HTTPURL()+path, strings.NewReader(body))
	l.Check(err)
	request.SetBasicAuth(role, harness.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	l.Check(err)
	text, err := io.ReadAll(response.Body)
	l.Check(cmp.Or(err, response.Body.Close()))
	var failure struct{ Error struct{ Code string } }
	if response.StatusCode >= http.StatusBadRequest {
		l.Check(json.Unmarshal(text, &failure))
	}
	return string(text), failure.Error.Code
}

func explainByHTTP(t *testing.T, l *harness.Lake, role, sql string) (said, code string) {
	body, err := json.Marshal(map[string]string{"sql": sql})
	l.Check(err)
	return askHTTP(t, l, role, "POST", lakeAPI+"/explain", string(body))
}

// httpReach returns how much of a relation of the matrix is described to a role, which must be as much as it may explain.
func httpReach(t *testing.T, l *harness.Lake, role, relation string) reach {
	name, _, _ := strings.Cut(relation, " ")
	described, code := askHTTP(t, l, role, "GET", lakeAPI+"/tables/"+strings.Replace(name, ".", "/", 1), "")
	got, want := noColumn, [2]string{denied, denied}
	switch {
	case code == missing:
		got, want = unseen, [2]string{missing, missing}
	case strings.Contains(described, `"pay"`):
		got, want = whole, [2]string{}
	case strings.Contains(described, `"id"`):
		got, want = allButPay, [2]string{"", denied}
	}
	for i, columns := range []string{"id, name", "pay"} {
		// As in SQL, a view's plan takes more than its rows do.
		if said, code := explainByHTTP(t, l, role, "SELECT "+columns+" FROM "+relation); code != want[i] && (want[i] != "" || !strings.Contains(said, "to explain a query on view")) {
			t.Errorf("%s is told %s, but for %s gets %s", role, described, columns, said)
		}
	}
	return got
}

// accidents differ between any two lakes: times, and the numbers of things.
var accidents = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)|"(object_)?id":("[^"]*"|\d+)|\b\d{10}\b|\d\.\d+e\+09`)

// httpReplies returns what every route says to ann of each table of the worlds, and of each guess.
func httpReplies(t *testing.T, l *harness.Lake) []string {
	var replies []string
	note := func(asked, said, code string) {
		if code == "XX000" || code == "42601" || code == "42883" {
			t.Errorf("%s: %s", asked, said)
		}
		said = accidents.ReplaceAllString(strings.ReplaceAll(said, l.Root, ""), "")
		for _, w := range worlds {
			for _, guess := range []string{w.table, w.column} {
				if strings.Contains(asked, guess) {
					asked, said = strings.ReplaceAll(asked, guess, "the guess"), strings.ReplaceAll(said, guess, "the guess")
				}
			}
		}
		replies = append(replies, fmt.Sprintln(asked, said))
	}
	ask := func(method, path, body string) {
		said, code := askHTTP(t, l, "ann", method, path, body)
		if path == "/metrics" {
			said = strings.Join(regexp.MustCompile(`(?m)^dowser_(index|jobs|database).*`).FindAllString(said, -1), "\n")
		}
		note(method+" "+path+" "+body, said, code)
	}
	tables := []string{"staff", "broken", "sheet", "parted", "narrow", worlds[0].table, worlds[1].table}
	for _, route := range console.Routes() {
		if route.Method != "GET" || route.Public {
			continue
		}
		for _, table := range tables {
			ask("GET", strings.NewReplacer("{database}", "lake", "{schema}", "public", "{table}", table, "{task}", "none").Replace(route.Path), "")
			if !strings.Contains(route.Path, "{table}") {
				break
			}
		}
	}
	for _, table := range tables {
		ask("GET", lakeAPI+"/search?q="+table, "")
		ask("POST", lakeAPI+"/rules", `{"name": "mine", "schema": "public", "table": "`+table+`", "action": "compact"}`)
		ask("POST", lakeAPI+"/tables/public/"+table+"/restore", `{"partition": "a=1"}`)
	}
	for _, sql := range append([]string{"SELECT " + worlds[0].column + " FROM staff", "SELECT " + worlds[1].column + " FROM staff"}, plannable...) {
		said, code := explainByHTTP(t, l, "ann", sql)
		note(sql, said, code)
	}
	return replies
}

func compareHTTP(t *testing.T, first, second *harness.Lake) {
	a, b := httpReplies(t, first), httpReplies(t, second)
	for i := range a {
		if a[i] != b[i] || strings.Contains(a[i], "canary") {
			t.Errorf("HTTP tells the lakes apart, or gives a name away:\n%.3000s\n%.3000s", a[i], b[i])
		}
	}
	if all := strings.Join(a, ""); !strings.Contains(all, `index="by_id"`) || !strings.Contains(all, `"name":"id"`) {
		t.Errorf("HTTP does not tell what ann may know:\n%s", all)
	}
}
