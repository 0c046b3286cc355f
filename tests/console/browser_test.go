package console

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

// TestBrowser takes one browser through the console, as the administrator and then as a limited role.
func TestBrowser(t *testing.T) {
	s := browsedLake(t)
	b := newBrowser(t, s.Server.HTTPURL())
	for _, step := range []struct {
		name string
		take func(*browser, *harness.Lake)
	}{
		{"login", browseLogin}, {"overview", browseOverview}, {"search", browseSearch}, {"table", browseTable},
		{"explain", browseExplain}, {"indexes", browseIndexes}, {"advice", browseAdvice}, {"rules", browseRules},
		{"rule form", browseRuleForm}, {"storage", browseStorage}, {"jobs", browseJobs}, {"paging", browsePaging}, {"shell", browseShell},
		{"limited role", browseAsLimitedRole}, {"the watch itself", breachPolicy},
	} {
		t.Run(step.name, func(inner *testing.T) {
			b.t = inner
			defer func() { b.t = t }()
			defer b.reportFaults()
			step.take(b, s)
		})
	}
}

func browseLogin(b *browser, _ *harness.Lake) {
	b.open("#/lake/indexes")
	b.see("Log in")
	b.review("login")
	b.logIn(server.Administrator, "wrong")
	b.see("28P01")
	b.expectFault("status of 401")
	b.logIn(server.Administrator, harness.Password)
	b.see("Freshness") // The link's own page.
}

func browseOverview(b *browser, s *harness.Lake) {
	s.Exec("SELECT sum(total) FROM orders WHERE customer_id = 42", "SELECT "+identifier(markupColumn)+" FROM "+identifier(markupTable))
	b.visit("Overview")
	b.see("610K rows", "2 behind", markupTable, markupIndex, markupColumn, "1 use")
	b.review("overview")
	b.click("a.clipped", "customer_id")
	b.write("$1", "42\r")
	b.see("Lookup", "orders_by_customer")
}

func browseSearch(b *browser, _ *harness.Lake) {
	b.visit("Tables")
	b.see("customers", "350,000", markupTable, markupComment)
	b.review("tables")
	b.write("Search", "email")
	b.until("one hit", func() bool { return evaluate[int](b, `() => document.querySelectorAll('tbody tr').length`) == 1 })
	b.see("customers", "column email")
	b.open(evaluate[string](b, `() => location.hash`))
	b.see("column email")
	b.write("Search", markupPartition+"zebra")
	b.see("Nothing matches", markupPartition)
	b.write("Search", "script column")
	b.see(markupTable, markupColumn, markupComment)
	b.review("search")
}

func browseTable(b *browser, _ *harness.Lake) {
	b.click("td a", markupTable)
	b.see("Details", markupTable, markupColumn, markupComment, "bigint", "delta")
	b.review("table-columns")
	b.tab("Partitions")
	b.see("shop = "+markupPartition, "shop = north")
	b.review("table-partitions")
	b.tab("Indexes")
	b.see(markupIndex, markupColumn, "fresh")
	b.lacks("orders_by_day")
	b.tab("History")
	b.see("A first comment", markupComment, markupColumn)
	if got := evaluate[string](b, `() => document.querySelector('del').parentNode.textContent`); got != "was A first commentis "+markupComment {
		b.t.Errorf("the changed comment reads %q", got)
	}
	b.review("table-history")
	b.visit("History")
	b.see(markupTable, markupIndex, "One row for each sale")
	b.review("history")
}

func browseExplain(b *browser, _ *harness.Lake) {
	b.visit("Explain")
	b.see("Paste a query")
	b.review("explain-empty")
	b.write("Query", "SELECT nothing FROM orders")
	b.click("button", "Explain")
	b.see(`column "nothing" does not exist`, "42703")
	b.expectFault("status of 400")
	if got := evaluate[string](b, `() => { const e = document.activeElement; return e.value.slice(e.selectionStart, e.selectionEnd) }`); got != "nothing" {
		b.t.Errorf("the error points at %q", got)
	}

	b.write("Query", "SELECT name, sum(total) FROM orders o JOIN customers c ON c.id = customer_id WHERE c.id = 42 GROUP BY 1")
	b.click("label", "Run it")
	b.click("button", "Explain")
	b.see("Time of one run", "Hybrid Scan", "Why an index was not used", "orders_by_day", "NO_JOIN_ON_KEY")
	b.review("explain-join")
	b.write("Query", "SELECT avg(total) FROM orders WHERE customer_id = 42")
	b.click("button", "Explain")
	b.see("Filter\ncustomer_id = 42", "NO_FILTER_ON_KEY", "Remedy")
	if !evaluate[bool](b, `() => {
		const [indexed, plain] = document.querySelectorAll('.canvas');
		return indexed.innerText.includes('orders_by_customer') && !plain.innerText.includes('orders_by_customer') &&
			indexed.getBoundingClientRect().right <= plain.getBoundingClientRect().left;
	}`) {
		b.t.Error("the plan with the index is not beside one without")
	}
	b.review("explain")
	b.open(evaluate[string](b, `() => location.hash`))
	b.see("Hybrid Scan")
	b.lacks("Time of one run")

	b.write("Query", fmt.Sprintf("SELECT * FROM %s WHERE %s > 1 AND shop = %s", identifier(markupTable), identifier(markupColumn), literal(markupPartition)))
	perform(b, chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	b.see(markupTable, markupColumn, markupPartition, markupIndex)
	b.review("explain-markup")
}

func browseIndexes(b *browser, s *harness.Lake) {
	b.visit("Indexes")
	b.see("behind", "1 new file", markupTable, markupIndex, markupColumn)
	b.review("indexes")
	b.click("button", "Refresh")
	b.see("Refreshed orders_by_customer")
	b.seeInSQL(s, "SELECT appended_files FROM dowser.indexes WHERE name = 'orders_by_customer'", "0")
}

func browseAdvice(b *browser, s *harness.Lake) {
	s.Exec("CALL dowser.reset_queries()")
	for n := range 5 {
		s.Exec(fmt.Sprintf("SELECT %s FROM %s WHERE code = 'a%d'", identifier(markupColumn), identifier(markupTable), n))
	}
	b.visit("Advice")
	b.write("Room for indexes", "1kB\r")
	b.see("No advice", "budget of 1024 bytes")
	b.write("Room for indexes", "1GB\r")
	b.see("CREATE INDEX", "as fast", markupTable, markupColumn)
	b.review("advice")
	name := evaluate[string](b, `() => document.querySelector('.card:has(.primary) h2').firstChild.data`)
	state := "SELECT count(*) FROM dowser.indexes WHERE state = 'ACTIVE' AND name = " + literal(name)
	b.seeInSQL(s, state, "0")
	b.click("button", "Create")
	b.see("Created " + name)
	b.seeInSQL(s, state, "1")
	b.write("Room for indexes", "plenty\r")
	b.see("plenty", "Try again")
	b.expectFault("status of 400")
}

func browseRules(b *browser, s *harness.Lake) {
	files := "SELECT files FROM dowser.tables WHERE name = " + literal(markupTable)
	b.visit("Rules")
	b.see("No rules")
	b.visit("Tables")
	b.click("td a", markupTable)
	b.tab("Rules")
	b.write("Name", markupRule)
	b.click("button", "Make the rule")
	b.see(markupRule, "on demand")
	b.click("button", "Dry run")
	b.see("Nothing has changed", markupPartition, "shop=north")
	b.review("table-rules")
	b.click(".card button", "Run")
	b.see("It changes the files of " + markupTable)
	b.review("confirm")
	b.press(kb.Escape)
	b.seeInSQL(s, files, "6")
	b.click(".card button", "Run")
	b.click("dialog button", "Run it")
	b.see("The run did this")
	b.seeInSQL(s, files, "2")

	b.visit("Rules")
	b.click("button", "Pause")
	b.see(markupRule, markupTable, "paused")
	b.review("rules")
	b.click("button", "Drop")
	b.click("dialog button", "Drop it")
	b.see("No rules")
	b.seeInSQL(s, "SELECT count(*) FROM dowser.rules", "0")
}

func browseRuleForm(b *browser, s *harness.Lake) {
	b.open("#/lake/tables/public/orders/rules")
	b.write("Name", "cool")
	b.choose("Action", "M")
	b.write("Class", "infrequent")
	b.write("If it is unread for", "90 days")
	b.choose("Runs", "At")
	b.write("Interval", "1 day\r")
	b.see("Dry run", "idle_for")
	b.review("rule-form")
	b.seeInSQL(s, "SELECT action, options ->> 'class', options ->> 'idle_for', trigger IS NOT NULL FROM dowser.rules", "tier|infrequent|90 days|t")
}

func browseStorage(b *browser, _ *harness.Lake) {
	b.visit("Storage")
	b.see("Size by table", "Grew by", "10 of 10 files", markupTable)
	b.review("storage")
	b.click(".bars a", markupTable)
	b.see("Size by partition", "shop="+markupPartition, "2 of 2 files")
	b.review("table-storage")
}

func browseJobs(b *browser, s *harness.Lake) {
	b.visit("Jobs")
	b.see(markupTable, markupIndex, markupRule, "dry run", "done")
	b.lacks("customers_by_id")
	s.Exec("CREATE INDEX customers_by_id ON customers (id)")
	b.see("customers_by_id")
	b.review("jobs")
	b.choose("State", "f")
	b.see("No jobs")
}

func browsePaging(b *browser, s *harness.Lake) {
	s.Exec("CREATE DATABASE other")
	file := s.Get("customers/all.parquet")
	for n := range 30 {
		s.Put(fmt.Sprintf("t%02d/all.parquet", n), file)
	}
	b.open("#/lake/tables")
	b.see("1–25 of 33")
	b.lacks("t29")
	b.click("a", "Next")
	b.see("26–33 of 33", "t29")
	evaluate[bool](b, `() => !history.back()`)
	b.see("1–25 of 33")
	b.choose("Database", "o")
	b.see("No tables")
	b.visit("Overview")
	b.see("The database other", "No indexes yet")
	b.review("overview-empty")
}

func browseShell(b *browser, _ *harness.Lake) {
	b.open("#/lake/nowhere")
	b.see("No such page")
	b.press(kb.Tab + kb.Tab + kb.Tab + kb.Tab + kb.Tab + kb.Enter) // Past the skip link, the logo, the database and the overview.
	b.see("What the lake holds")

	background := func() string { return evaluate[string](b, `() => getComputedStyle(document.body).backgroundColor`) }
	light := background()
	b.click("button", "Switch theme")
	b.open("")
	b.see("The database lake")
	if background() == light {
		b.t.Error("the dark theme did not last")
	}
	b.click("button", "Switch theme")
}

func browseAsLimitedRole(b *browser, s *harness.Lake) {
	s.AddUsers("clerk")
	s.Exec("GRANT SELECT (id, name) ON customers TO clerk")
	b.click("button", "Log out")
	b.see("Log in")
	b.open("#/lake/tables")
	b.logIn("clerk", harness.Password)
	b.see("customers")
	for _, title := range []string{"Overview", "Indexes", "Advice", "Storage", "Rules", "Jobs", "History", "Tables"} {
		b.visit(title)
		b.see()
		b.lacks("orders", "script", "email", "t29")
		b.review("limited-" + title)
	}
	b.click("td a", "customers")
	for _, title := range []string{"Partitions", "Indexes", "Storage", "Rules", "History", "Columns"} {
		b.tab(title)
		b.see()
		b.lacks("email")
		b.review("limited-table-" + title)
	}
	b.open("#/lake/explain?sql=SELECT+name+FROM+customers")
	b.see("Without indexes")
	b.review("limited-explain")
	b.open("#/lake/tables/public/orders")
	b.see("does not exist")
	b.expectFault("status of 404")

	s.Exec("ALTER ROLE clerk NOLOGIN")
	b.click(".side nav a", "Tables")
	b.see("Log in")
	b.expectFault("status of 401")
}

// breachPolicy shows that the policy is in force, and that the browser's watch would have told of a breach.
func breachPolicy(b *browser, _ *harness.Lake) {
	if evaluate[bool](b, `() => {
		document.head.append(Object.assign(document.createElement('script'), {textContent: 'window.ran = true'}));
		return window.ran === true;
	}`) {
		b.t.Error("an inline script ran")
	}
	b.expectFault("Content Security Policy")
}
