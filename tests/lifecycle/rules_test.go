package lifecycle

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

func TestRuleOnDemand(t *testing.T) {
	r := newRuled(t, eager)
	r.want("CALL dowser.create_rule('r', 'd', 'probe')")
	r.want("SELECT name, table_name, action, options, trigger, owner, state, last_run, next_run FROM dowser.rules", "r|d|probe|{}|on demand|dowser|active||")
	r.want("BEGIN READ ONLY")
	r.want("CALL dowser.run_rule('r', dry_run => true)", "|touch|1|7|")
	r.fails("CALL dowser.run_rule('r')", "25006", "read-only")
	r.want("ROLLBACK")
	r.ran()
	r.want("CALL dowser.run_rule('r')", "|touch|1|7|")
	r.ran("")
	r.want("SELECT rule_name, table_name, action, dry_run, state, files, bytes FROM dowser.jobs", "r|d|probe|t|done|1|7", "r|d|probe|f|done|1|7")
	r.want("SELECT action, name, door, after->>'rule', after->>'bytes' FROM dowser.history WHERE kind = 'job'", "probe|d|sql|r|7")
	r.want("SELECT last_state, last_run IS NOT NULL FROM dowser.rules", "done|t")

	r.add(0)
	for sql, want := range map[string][2]string{
		"create_rule('r', 'd', 'probe')":                                     {"42710", `rule "r" already exists`},
		"create_rule('', 'd', 'probe')":                                      {"42602", "name"},
		"create_rule('s', 'nothing', 'probe')":                               {"42P01", "nothing"},
		"create_rule('s', 'd', 'shred')":                                     {"22023", "shred"},
		"create_rule('s', 'd', 'probe', target_size => '1MB')":               {"22023", "does not take"},
		"create_rule('s', 'd', 'compact', target_size => 'huge')":            {"22023", "huge"},
		"create_rule('s', 'd', 'probe', every => '7')":                       {"22023", "every"},
		"create_rule('s', 'd', 'probe', every => '-1 day')":                  {"22023", "every"},
		"create_rule('s', 'd', 'probe', every_commits => -1)":                {"22023", "negative"},
		"create_rule('s', 'd', 'probe', every_commits => 1, every => '1 h')": {"22023", "only one"},
		"create_rule('s', 'd', 'probe', on_new_partition => true)":           {"22023", "no partitions"},
		"create_rule('s', 't', 'probe', every_commits => 1)":                 {"0A000", "cannot be counted"},
		"run_rule('r', partition => 'k=1')":                                  {"42704", "no partition"},
		"run_rule('s')":                                                      {"42704", "does not exist"},
		"cancel_job(1)":                                                      {"42704", "no job"},
	} {
		r.fails("CALL dowser."+sql, want[0], want[1])
	}
	r.want("CALL dowser.create_rule('c', 'd', 'compact', target_size => '1GB', every => '36 hours', paused => true)")
	r.want("SELECT options, trigger, state, next_run FROM dowser.rules WHERE name = 'c'", `{"target_size": "1GB"}|every 36 hours|paused|`)
	r.want("CALL dowser.alter_rule('c', target_size => '', every_commits => 5); CALL dowser.resume_rule('c')")
	r.want("SELECT options, trigger, state, waits_for FROM dowser.rules WHERE name = 'c'", "{}|every 5 commits|active|commits: 0 of 5")
	r.want("CALL dowser.drop_rule('c'); CALL dowser.drop_rule('c', if_exists => true)")
	r.want("SELECT action FROM dowser.history WHERE kind = 'rule' AND name = 'c'", "create", "alter", "alter", "drop")
}

func TestRulesStayWithTheirTable(t *testing.T) {
	r := newRuled(t, byHand)
	r.add(0)
	r.want("CREATE FOREIGN TABLE f () SERVER lake OPTIONS (location 'd', format 'delta')")
	r.want("CALL dowser.create_rule('on_d', 'd', 'probe'); CALL dowser.create_rule('on_f', 'f', 'probe'); CALL dowser.create_rule('on_t', 't', 'probe')")
	r.want("CREATE SCHEMA s; ALTER TABLE f RENAME TO g; ALTER TABLE g SET SCHEMA s; ALTER SCHEMA s RENAME TO u")
	r.add(1)
	const states = "SELECT name, schema_name, table_name, state FROM dowser.rules"
	r.want(states, "on_d|public|d|active", "on_f|u|g|active", "on_t|public|t|active")
	r.want("CALL dowser.run_rule('on_f')", "|touch|1|7|")

	// Other tables take the names and the places.
	const first = "d/_delta_log/00000000000000000000.json"
	r.Put(first, bytes.ReplaceAll(r.Get(first), []byte("000000000001"), []byte("000000000002")))
	r.Check(os.RemoveAll(filepath.Join(r.Root, "t")))
	r.put("t/0.parquet", "SELECT 1 AS k, 2 AS v")
	r.want(states, "on_d|public|d|blocked", "on_f|u|g|blocked", "on_t|public|t|blocked")
	r.fails("CALL dowser.run_rule('on_d')", "55000", "no longer the one")
	r.fails("CALL dowser.run_rule('on_t')", "55000", "no longer the one")
	r.want("CALL dowser.alter_rule('on_d')")
	r.want("DROP SCHEMA u CASCADE; CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location 't', format 'parquet')")
	r.want(states, "on_d|public|d|active")
	r.ran("")
}

func TestOnlyOwnersHaveFilesChanged(t *testing.T) {
	r := newRuled(t, server.Config{Settle: time.Hour, Password: harness.Password})
	r.AddUsers("ann", "bob", "cy", "dee")
	r.want("ALTER TABLE d OWNER TO ann; GRANT SELECT ON d TO bob; GRANT SELECT (k) ON d TO cy")
	r.want("GRANT CREATE ON SCHEMA public TO bob; GRANT USAGE ON FOREIGN SERVER lake TO bob")
	ann, bob, cy, dee := r.as("ann"), r.as("bob"), r.as("cy"), r.as("dee")
	ann.want("CALL dowser.create_rule('r', 'd', 'probe'); CALL dowser.run_rule('r')", "|touch|1|7|")

	const known = `SELECT (SELECT count(*) FROM dowser.rules), (SELECT count(*) FROM dowser.jobs), (SELECT count(*) FROM dowser.history WHERE kind IN ('rule', 'job'))`
	bob.want(known, "1|1|2")
	cy.want(known, "0|0|0")
	dee.want(known, "0|0|0")
	dee.fails("CALL dowser.create_rule('s', 'd', 'probe')", "42P01", "does not exist")
	refused := func(c *client, code, phrase string) {
		t.Helper()
		for _, call := range []string{"run_rule('r')", "run_rule('r', true)", "alter_rule('r')", "pause_rule('r')", "resume_rule('r')", "drop_rule('r')"} {
			c.fails("CALL dowser."+call, code, phrase)
		}
	}
	refused(bob, "42501", "must be owner")
	refused(cy, "42704", "does not exist")

	// A reader owns the table that it declares, but not the files.
	bob.want("CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (location 'd', format 'delta')")
	bob.fails("CALL dowser.create_rule('s', 'mine', 'probe')", "42501", "permission denied to change the files")
	r.want("CREATE FOREIGN TABLE given () SERVER lake OPTIONS (location 'd', format 'delta'); ALTER TABLE given OWNER TO dee")

	r.want("ALTER DATABASE lake SET dowser.grants = off")
	refused(bob, "42501", "must be owner")
	bob.fails("CALL dowser.create_rule('s', 'd', 'probe')", "42501", "must be owner")
	bob.fails("CALL dowser.create_rule('s', 'mine', 'probe')", "42501", "permission denied to change the files")
	dee.want("CALL dowser.create_rule('s', 'given', 'probe')")
	r.want("ALTER DATABASE lake RESET dowser.grants; DROP OWNED BY dee")

	r.want("ALTER ROLE ann RENAME TO anna; ALTER TABLE d OWNER TO bob")
	r.want("SELECT name, owner, state FROM dowser.rules", "r|anna|blocked")
	r.fails("CALL dowser.run_rule('r')", "42501", "no longer owns")
	r.fails("DROP ROLE anna", "2BP01", "depend")
	bob.want("CALL dowser.alter_rule('r')")
	r.want("SELECT name, owner, state FROM dowser.rules", "r|bob|active")
	r.ran("")
}

func TestRulesFollowTheirDatabase(t *testing.T) {
	r := newRuled(t, eager)
	r.want("CREATE DATABASE other")
	conn, err := r.LogIn("test", "", "other")
	r.Check(err)
	r.clientOf(conn).want("CREATE FOREIGN TABLE f () SERVER lake OPTIONS (location 'd', format 'delta'); CALL dowser.create_rule('r', 'f', 'probe', every_commits => 1)")
	r.Check(conn.Close(t.Context()))
	r.want("ALTER DATABASE other RENAME TO another")
	r.commit(1, 1)
	r.ran("")
	r.want("SELECT (SELECT count(*) FROM dowser.rules), (SELECT count(*) FROM dowser.jobs)", "0|0")
	r.want("DROP DATABASE another")
	r.want("SELECT action, database_name FROM dowser.history WHERE kind = 'rule'", "create|other", "alter|another", "drop|another")
}
