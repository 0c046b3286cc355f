package console

import (
	"flag"
	"io"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dowser/dowser/demo"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/tpc"
)

var readmePicture = flag.String("picture", "", "the `file` for the README's picture of the demo lake")

func TestReadmePicture(t *testing.T) {
	if *readmePicture == "" {
		t.Skip("needs -picture")
	}
	folder := harness.NewFolder(t)
	folder.Root += "/lake"
	if err := tpc.H.Generate(t.Context(), folder.Root, 0.2, func(float64) {}); err != nil {
		t.Fatal(err)
	}
	lake := harness.NewLakeAt(t, folder, server.Config{Settle: time.Hour, HTTP: server.HTTP{Listen: "127.0.0.1:0"}})
	lake.Check(demo.Show(t.Context(), lake.Root, lake.Server.Addr(), io.Discard))

	b := newBrowser(t, lake.Server.HTTPURL())
	b.resize(1440, 980)
	b.open("#/lake/explain?sql=" + url.QueryEscape("SELECT sum(l_extendedprice * (1 - l_discount)) AS revenue\nFROM lineitem WHERE l_shipdate = DATE '1995-06-17'"))
	b.see("Hybrid Scan", "lineitem_by_day")
	b.check(os.WriteFile(*readmePicture, perform(b, chromedp.CaptureScreenshot()), 0o644))
}
