package terminal

import (
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		`plain "text" \ é 日本 👩‍💻`: `plain "text" \ é 日本 👩‍💻`,
		"\x1b[2J\x1b]52;c;eA==\a": `\x1b[2J\x1b]52;c;eA==\a`,
		"one\r\ntwo\tthree\b":     `one\r\ntwo\tthree\b`,
		"\u009b31m \u202egnp.exe": `\u009b31m \u202egnp.exe`,
		"raw \x9b byte":           "raw \ufffd byte",
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoTextReachesAScreenAsAControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text")
		var out strings.Builder
		s := Open(&out)
		s.Line(Red.Text(text))
		s.Paragraph(nil, nil, Bold.Textf("%s", text))
		s.Table([]string{"A", "B"}, [][]string{{text, text}})
		if got := out.String(); strings.Count(got, "\n") != 4 || strings.ContainsFunc(strings.ReplaceAll(got, "\n", ""), unicode.IsControl) {
			t.Fatalf("wrote %q", got)
		}
	})
}

func TestALiveAreaErasesAsManyRowsAsItWrapped(t *testing.T) {
	var out strings.Builder
	live := (&Screen{out: &out, width: 40}).Live()
	live.Draw(func(canvas *Screen) {
		canvas.Paragraph([]Span{Plain.Text("Lead: ")}, []Span{Plain.Text("  ")}, Plain.Text("a sentence that is longer than forty columns are wide"))
	})
	live.Clear()
	live.Clear()
	want := "\x1b[?7lLead: a sentence that is longer than\n  forty columns are wide\n\x1b[?7h\r\x1b[2A\x1b[J"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
