package text

import (
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/dowser/dowser/types"
)

func TestGuessedEncodings(t *testing.T) {
	const refused, guessed = "22021…line 2…option encoding", `"a.csv", line 2…Windows-1252…option encoding`
	in := func(e *charmap.Charmap, word string) string { return encode(e, "a\n"+word+"\n") }
	western := func(words string) table { return table{file: in(charmap.Windows1252, words), want: "a text\n" + words} }
	check(t, CSV, []table{
		western("Hélène Lefèvre\nFrançois Noël\nAnaïs Côté\nNîmes"),
		western("José García\nRaúl Muñoz"),
		western("João Gonçalves"),
		western("Søren Åberg"),
		western("O’Brien – “a friend’s friend”"),
		{name: "Slovene, with one word that could be French", file: in(charmap.Windows1250, "srčne Kovač Kočevje Černe"), want: "a text\nsrène Kovaè Koèevje Èerne", warns: guessed},
		{name: "Turkish with a cedilla", file: in(charmap.Windows1254, "Selçuk Yılmaz"), want: "a text\nSelçuk Yýlmaz", warns: `"Yýlmaz"`},
		{name: "Polish among dashes", file: in(charmap.Windows1250, "a – b – c – Gdańsk"), want: "a text\na – b – c – Gdañsk", warns: guessed},
		{name: "alike in all", file: in(charmap.Windows1252, "Größe café Öl £5 20 € 9°"), want: "a text\nGröße café Öl £5 20 € 9°"},
		{name: "French that could be Polish", file: in(charmap.Windows1252, "la fête"), want: "a text\nla fête", warns: `"fête"…` + guessed},
		{name: "settled", file: in(charmap.Windows1252, "fête"), options: given{"encoding": "LATIN1"}, want: "a text\nfête"},
		{name: "Czech", file: in(charmap.Windows1250, "Dvořák"), want: refused},
		{name: "Turkish", file: in(charmap.Windows1254, "Çağlar"), want: refused},
		{name: "Czech that could be Danish", file: in(charmap.Windows1250, "Přerov"), want: "a text\nPøerov", warns: guessed},
		{name: "Hungarian", file: in(charmap.ISO8859_2, "Győr"), want: "a text\nGyõr", warns: guessed},
		{name: "Latvian", file: in(charmap.Windows1257, "Rīga"), want: "a text\nRîga", warns: guessed},
		{name: "one Cyrillic letter", file: in(charmap.Windows1251, "д. 5"), want: "a text\nä. 5", warns: guessed},
		{name: "DOS", file: in(charmap.CodePage850, "Köln"), want: "a text\nK”ln", warns: guessed},
		{name: "UTF-8 in a Latin-1 table", file: "a\ncafé\n", options: given{"encoding": "LATIN1"}, want: "a text\ncafÃ©", warns: "line 2…looks like UTF-8"},
	})
	check(t, JSON, []table{{file: encode(charmap.Windows1252, "{\"a\":\"fête\"}\n"), want: "a text\nfête", warns: "line 1…option encoding"}})
}

func TestBorrowedSpellings(t *testing.T) {
	days, marks := []string{"d\n13/02/2024\n"}, []string{"a;b\nx;0,5\n"}
	check(t, CSV, []table{
		{name: "order", file: "d\n01/02/2024\n", more: days, want: "d date\n2024-02-01\n2024-02-13",
			warns: `"a.csv", line 2, column "d"…"01/02/2024"…day first…date_order to 'DMY'`},
		{name: "order given", file: "d\n01/02/2024\n", more: days, options: given{"date_order": "DMY"}, want: "d date\n2024-02-01\n2024-02-13"},
		{name: "order that does not matter", file: "d\n02/02/2024\n2024-01-02\n", more: days, want: "d date\n2024-02-02\n2024-01-02\n2024-02-13"},
		{name: "order shown past the sample", file: "d\n01/02/2024\n14/02/2024\n", more: days, options: given{"sample_rows": "1"},
			want: "d date\n2024-02-01\n2024-02-14\n2024-02-13"},
		{name: "mark", file: "a;b\nx;1.234\n", more: marks, want: "a text, b numeric(18,1)\nx|1234.0\nx|0.5", warns: `"1.234"…decimal comma…decimal to ','`},
		{name: "mark not needed", file: "a;b\nx;12\n", more: marks, want: "a text, b numeric(18,1)\nx|12.0\nx|0.5"},
		{name: "a point among commas", file: "a,b\nx,1.234\n", more: []string{"a,b\nx,0.5\n"}, want: "a text, b numeric(18,3)\nx|1.234\nx|0.500"},
	})
}

func TestCodesThatLookLikeNumbers(t *testing.T) {
	warned := func(c table, warns string) table { c.warns = warns + "…text_columns…number_columns"; return c }
	check(t, CSV, []table{
		cells(",", "4500|12E3", `22P02…line 3…"12E3" is ambiguous…text_columns…number_columns`, nil),
		cells(",", "4500|12E3", "text: 4500|12E3", given{"text_columns": "v"}),
		cells(",", "4500|12E3", "bigint: 4500|12000", given{"number_columns": "v"}),
		cells(",", "12E+3|1.2E4", "bigint: 12000|12000", nil),
		warned(cells(",", "1E3", "bigint: 1000", nil), `"1E3"`),
		cells(",", "1.10|2.25|3", "numeric(18,2): 1.10|2.25|3.00", nil),
		cells(",", "1.1|2.25", "numeric(18,2): 1.10|2.25", nil),
		cells(",", "1.1|1.10|1.05", "numeric(18,2): 1.10|1.10|1.05", nil),
		warned(cells(",", "1.9|1.10", "numeric(18,2): 1.90|1.10", nil), `line 3…"1.9" and "1.10"`),
		cells(",", "1.9|1.10", "numeric(18,2): 1.90|1.10", given{"number_columns": "V"}),
		warned(table{file: "version\n1.9\n1.11\n", want: "version numeric(18,2)\n1.90\n1.11"}, `"1.9" is read as the number 1.90`),
		{file: "price\n1.9\n1.10\n", want: "price numeric(18,2)\n1.90\n1.10"},
		{file: "v\n12E3\n", columns: []types.Field{column("v", types.Int4)}, want: "v integer\n12000"},
		{file: "v\n1\n", options: given{"number_columns": "nope"}, want: `42703…"nope"…number_columns`},
	})
	check(t, JSON, []table{{file: `{"v":12E3}{"v":1.1}{"v":1.10}`, want: "v numeric(18,2)\n12000.00\n1.10\n1.10"}})
}

func TestSerialDatesUnderOtherNames(t *testing.T) {
	check(t, CSV, []table{
		{file: "salary\n45306\n", want: "salary bigint\n45306"},
		{file: "customer,userid,invoice_nr,sku\n40001,40002,40003,40004\n", want: "customer bigint, userid bigint, invoice_nr bigint, sku bigint\n40001|40002|40003|40004"},
		{file: "invoice_paid\n45306\n", want: "invoice_paid bigint\n45306", warns: "serial dates"},
		{file: "due\n45306\n", want: "due bigint\n45306", warns: `"a.csv", column "due"…serial dates…number_columns…serial_dates`},
		{file: "due,day\n45306,45306\n", options: given{"number_columns": "due, day"}, want: "due bigint, day bigint\n45306|45306"},
		{name: "beside dates", file: "v\n2024-01-14\n45306\n", want: `22007…line 3…"45306"…serial_dates`},
		{name: "dates in another file", file: "v\n45306\n", more: []string{"v\n2024-01-16\n"}, options: given{"serial_dates": "1900"},
			want: "v date\n2024-01-15\n2024-01-16"},
	})
}

func TestTitleAboveOneColumn(t *testing.T) {
	check(t, CSV, []table{
		{file: "Prices\nprice\n1\n2\n", want: `22P04…line 2…"price"…skip to '1'`},
		{file: "Prices\nBy Ann\nprice\n1\n2\n3\n", want: `22P04…line 3…"price"…skip to '2'`},
		{file: "Prices\nprice\n1\n2\n", options: given{"skip": "1"}, want: "price bigint\n1\n2"},
		{file: "code\nx\n1\n2\n", options: given{"header": "true"}, want: "code text\nx\n1\n2"},
		{file: "Guests of 2024\n\nname\nann\n", want: `22P04…line 3…"name"…skip to '2'`},
		{file: "Guests of 2024\nwho\nann\n", want: "Guests of 2024 text\nwho\nann", warns: `line 1…"Guests of 2024"…title…skip`},
		{name: "a spreadsheet's empty row", file: "Our guests\n\"\"\nsurname\nLee\n", want: `22P04…line 3…"surname"…skip to '2'`},
		{name: "code fence", file: "```csv\nwho\nann\n```\n", want: "who text\nann"},
		{name: "no code fence", file: "who\nann\n```\n", want: "who text\nann\n```"},
		{file: "Guests\n\nwho\nann\n", want: "Guests text\nwho\nann", warns: "title"},
		{file: "Guests\nname\nann\n", want: "Guests text\nname\nann", warns: "title"},
		{file: "Guests of 2024\nann\n", options: given{"header": "true"}, want: "Guests of 2024 text\nann"},
		{file: "First name\nann\n\nbo\n", want: "First name text\nann\nbo"},
		{file: "name\r\r\nann\r\r\nbo\r\r\n", want: "name text\nann\nbo"},
		{file: "Customer Full Name\nAnn Lee\nBo Chan\n", want: "Customer Full Name text\nAnn Lee\nBo Chan"},
		{file: "capital\nMexico City\nParis\n", want: "capital text\nMexico City\nParis"},
		{file: "Ann Lee\nBo Chan\nCy Dow\n", want: "Ann Lee text\nBo Chan\nCy Dow", warns: `line 1…"Ann Lee"…may be data…header to 'false'`},
		{file: "a@example.org\nb@example.org\n", want: "a@example.org text\nb@example.org", warns: "may be data"},
		{file: "Ann Lee\nBo Chan\n", options: given{"header": "false"}, want: "column1 text\nAnn Lee\nBo Chan"},
		{file: "Price in 2024\n1\n2\n", want: "Price in 2024 bigint\n1\n2"},
	})
}
