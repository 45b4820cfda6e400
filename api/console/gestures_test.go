package console_test

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

// script puts values into JavaScript, each where it says %s.
func script(format string, values ...string) string {
	quoted := make([]any, len(values))
	for i, value := range values {
		encoded, _ := json.Marshal(value)
		quoted[i] = encoded
	}
	return fmt.Sprintf(format, quoted...)
}

func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

// until waits for an expression to be truthy. An error counts as not yet, since the page may be on its way elsewhere.
func (b *tab) until(expression string) {
	b.t.Helper()
	sandboxtest.Eventually(b.t, expression, func() bool {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return err == nil && met
	})
}

// pageText is what a person can read, with each run of white space as one space.
const pageText = `document.body.innerText.replace(/\s+/g, " ")`

func (b *tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(script(pageText+".includes(%s)", text))
	}
}

func (b *tab) lacks(texts ...string) {
	b.t.Helper()
	page := eval[string](b, pageText)
	for _, text := range texts {
		if strings.Contains(page, text) {
			b.t.Errorf("the page shows %q", text)
		}
	}
}

// shows compares the texts of the elements that a selector finds.
func (b *tab) shows(selector string, want ...string) {
	b.t.Helper()
	got := eval[[]string](b, script(`[...document.querySelectorAll(%s)].map((e) => e.innerText.replace(/\s+/g, " ").trim())`, selector))
	if diff := cmp.Diff(append([]string{}, want...), got); diff != "" {
		b.t.Errorf("%s (-want +got):\n%s", selector, diff)
	}
}

// visit goes to a page of the console, and waits until it has replaced the last one.
func (b *tab) visit(page string) {
	b.t.Helper()
	if eval[bool](b, script(`window.left = document.querySelector("h1"), location.hash !== (location.hash = %s)`, "#"+page)) {
		b.until(`document.querySelector("h1") && document.querySelector("h1") !== left`)
	}
}

// click clicks the visible control whose name begins so, within the dialog while one is open. It finds and clicks in
// one step, so that a page that is being updated cannot move the control in between.
func (b *tab) click(name string) {
	b.t.Helper()
	b.until(script(`((e) => e && (e.focus(), e.click(), true))(
		[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("button, main a, label, summary, input")]
			.find((e) => e.checkVisibility() && !e.ariaBusy && (e.ariaLabel ?? e.innerText).replace(/\s+/g, " ").startsWith(%s)))`, name))
}

// fill replaces a field's value.
func (b *tab) fill(label, text string) {
	b.t.Helper()
	control := script(`[...document.querySelectorAll("label")].findLast((e) => e.checkVisibility() && e.innerText === %s)?.control`, label)
	b.until(control)
	if eval[bool](b, `((e) => (e.focus(), e.options ? `+script(`(e.value = %s, false)`, text)+` : (e.select(), true)))(`+control+`)`) {
		_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
		check(b.t, err)
	}
}

func (b *tab) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// shownID returns the deletion that the page shows, once its plan has loaded.
func (b *tab) shownID() string {
	b.t.Helper()
	b.until(`document.querySelector(".facts") && !document.querySelector(".loading")`)
	return eval[string](b, `location.hash.split("/")[2]`)
}

func (b *tab) awaitState(state string) {
	b.t.Helper()
	b.until(script(`document.querySelector(".state").innerText.includes(%s)`, state))
}

// previewFromForm submits the first page's form, reading the cluster live so that the plan has all that the test made.
func (b *tab) previewFromForm() {
	b.t.Helper()
	if !eval[bool](b, `document.querySelector("[name=consistency]").checked`) {
		b.click("More options")
		b.click("Read the cluster now")
	}
	b.click("Preview")
}
