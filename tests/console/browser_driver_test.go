package console

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var (
	useBrowser  = flag.Bool("browser", false, "drive the console with the chromium on PATH")
	screenshots = flag.String("screenshots", "", "a `folder` for a picture of each page that the browser visits")
)

const (
	patience                  = 30 * time.Second
	windowWidth, windowHeight = 1280, 800
	phoneWidth                = 390
)

// browser is a headless Chromium on one console. Its methods end the test when they fail, and the test also fails for
// any exception, logged error, breach of the content security policy, script's dialog or request to another origin.
type browser struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu     sync.Mutex
	faults []string
}

func needBrowser(t *testing.T) {
	if !*useBrowser {
		t.Skip("needs -browser")
	}
}

func newBrowser(t *testing.T, url string) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, quit := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b := &browser{t: t, ctx: ctx, origin: strings.TrimSuffix(url, "/")}
	t.Cleanup(func() {
		b.reportFaults()
		closeTab()
		quit()
	})
	b.check(chromedp.Listen(ctx, b.watch))
	b.resize(windowWidth, windowHeight)
	b.prefer("light")
	return b
}

func (b *browser) watch(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		details, _ := json.Marshal(e.ExceptionDetails)
		b.faults = append(b.faults, "exception: "+string(details))
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, "a call of console."+string(e.Type))
	case *log.EventEntryAdded: // Failed requests and breaches of the policy come this way.
		if e.Entry.Level == "error" || e.Entry.Level == "warning" {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	case *page.EventJavascriptDialogOpening:
		b.faults = append(b.faults, "dialog: "+e.Message)
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, b.origin+"/") {
			b.faults = append(b.faults, "request to "+e.Request.URL)
		}
	}
}

func (b *browser) reportFaults() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, fault := range b.faults {
		b.t.Error("the browser reported:", fault)
	}
	b.faults = nil
}

// expectFault waits for a fault with some text, and forgives all that have it.
func (b *browser) expectFault(text string) {
	b.t.Helper()
	b.until("a report of "+text, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		before := len(b.faults)
		b.faults = slices.DeleteFunc(b.faults, func(fault string) bool { return strings.Contains(fault, text) })
		return len(b.faults) < before
	})
}

func (b *browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func perform[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	b.check(err)
	return result
}

// evaluate calls a JavaScript function with strings.
func evaluate[T any](b *browser, function string, args ...string) T {
	b.t.Helper()
	list, err := json.Marshal(append([]string{}, args...))
	b.check(err)
	return perform(b, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list)))
}

func (b *browser) until(what string, done func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("waited in vain for %s; the page says:\n%s", what, b.text())
		}
	}
}

func (b *browser) text() string { return evaluate[string](b, `() => document.body.innerText`) }

// open loads the console afresh at an address, as a shared link does.
func (b *browser) open(address string) {
	b.t.Helper()
	perform(b, chromedp.Navigate("about:blank"))
	perform(b, chromedp.Navigate(b.origin+"/"+address))
}

// see waits until the page has loaded and shows each of the texts.
func (b *browser) see(texts ...string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q", texts), func() bool {
		return evaluate[bool](b, `(...texts) => !document.querySelector('[aria-busy=true]') && texts.every(text => document.body.innerText.includes(text))`, texts...)
	})
	if evaluate[bool](b, `() => document.querySelector('body script, body img:not([src="logo.svg"])') !== null`) {
		b.t.Fatal("text became an element")
	}
}

// lacks checks that none of the texts is anywhere in the page, seen or not.
func (b *browser) lacks(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		if evaluate[bool](b, `text => (document.body.textContent + document.body.innerHTML).includes(text)`, text) {
			b.t.Errorf("the page has %q:\n%s", text, b.text())
		}
	}
}

// click moves the mouse to the first element that matches a selector and has a text or label, and presses it.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	var point []float64
	b.until(fmt.Sprintf("%s %q", selector, text), func() bool {
		point = evaluate[[]float64](b, `(selector, text) => {
			const element = [...document.querySelectorAll(selector)].find(e => (e.ariaLabel ?? e.textContent).includes(text));
			if (!element || document.querySelector('.loading')) return [];
			element.scrollIntoView({block: 'nearest', inline: 'nearest'});
			const [box] = element.getClientRects();
			return box ? [box.x + box.width / 2, box.y + box.height / 2] : [];
		}`, selector, text)
		return len(point) == 2
	})
	perform(b, chromedp.MouseClickXY(point[0], point[1]))
}

// visit follows a link of the menu.
func (b *browser) visit(title string) {
	b.t.Helper()
	b.click(".side nav a", title)
	b.until("the page "+title, func() bool { return evaluate[string](b, `() => document.title`) == title+" · Dowser" })
}

// tab follows a link among a table's tabs.
func (b *browser) tab(title string) {
	b.t.Helper()
	b.click(".tabs a", title)
	b.until("the tab "+title, func() bool {
		return evaluate[string](b, `() => document.querySelector('.tabs [aria-current]')?.textContent ?? ''`) == title
	})
}

// write replaces what the field with a label holds, key by key.
func (b *browser) write(label, text string) {
	b.t.Helper()
	b.click("label:has(input, textarea), input[aria-label], textarea[aria-label]", label)
	evaluate[bool](b, `() => !document.activeElement.select()`)
	b.press(kb.Backspace + text)
}

// choose picks from the menu with a label by typing the start of an option.
func (b *browser) choose(label, option string) {
	b.t.Helper()
	b.until("the menu "+label, func() bool {
		return evaluate[bool](b, `label => {
			const menu = [...document.querySelectorAll('select')].find(e => (e.ariaLabel ?? e.labels[0].textContent).startsWith(label));
			menu?.focus();
			return Boolean(menu);
		}`, label)
	})
	b.press(option)
}

func (b *browser) press(keys string) {
	b.t.Helper()
	perform(b, chromedp.KeyEvent(keys))
}

func (b *browser) resize(width, height int64) { perform(b, chromedp.EmulateViewport(width, height)) }

// prefer sets the system's colour scheme.
func (b *browser) prefer(scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.check(err)
}

// review checks that the page shows no error, names all its controls and fits a phone. It keeps the pictures that -screenshots asks for.
func (b *browser) review(name string) {
	b.t.Helper()
	if wrong := evaluate[[]string](b, `() => [
		...[...document.querySelectorAll('[role=alert]')].map(e => e.textContent),
		...document.body.innerText.match(/\b(undefined|NaN|Infinity|null)\b(?<!not null)|\[object/g) ?? [],
		...[...document.querySelectorAll('input, select, textarea')].filter(e => !e.ariaLabel && !e.labels.length).map(e => e.outerHTML),
		...[...document.querySelectorAll('a, button')].filter(e => !e.ariaLabel && !e.textContent).map(e => e.outerHTML),
	]`); len(wrong) > 0 {
		b.t.Errorf("%s has %q", name, wrong)
	}
	b.snap(name)
	b.resize(phoneWidth, windowHeight)
	b.prefer("dark")
	if width := evaluate[int](b, `() => document.documentElement.scrollWidth`); width > phoneWidth {
		b.t.Errorf("%s is %d pixels wide in a window of %d", name, width, phoneWidth)
	}
	b.snap(name + "-narrow")
	b.resize(windowWidth, windowHeight)
	b.prefer("light")
}

func (b *browser) snap(name string) {
	if *screenshots != "" {
		b.check(os.WriteFile(filepath.Join(*screenshots, name+".png"), perform(b, chromedp.FullScreenshot(100)), 0o644))
	}
}
