package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is how text looks where there is colour.
type Style string

// The styles, as SGR parameters.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
	Alarm  Style = "1;31"
)

// Span is text in one style. It can only be made through [Safe].
type Span struct {
	style Style
	text  string
}

// Text returns text in this style.
func (s Style) Text(text string) Span { return Span{s, Safe(text)} }

// Textf formats text in this style.
func (s Style) Textf(format string, args ...any) Span { return s.Text(fmt.Sprintf(format, args...)) }

// Safe spells out, as Go would in a string, whatever could move the cursor, start a line or reorder what is shown.
func Safe(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, Unsafe) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if Unsafe(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Unsafe reports whether a terminal may do more with a character than show it. The two joiners are part of emoji and
// of Persian and Indic words.
func Unsafe(r rune) bool { return !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d' }

func length(spans []Span) (n int) {
	for _, span := range spans {
		n += utf8.RuneCountInString(span.text)
	}
	return n
}

// wrap breaks text at spaces. A word that is longer than a line, such as a name, stays whole so that it can be copied.
func wrap(text string, first, rest int) (lines []string) {
	var line []string
	room := first
	for word := range strings.SplitSeq(text, " ") {
		size := utf8.RuneCountInString(word)
		if len(line) > 0 && size > room {
			lines, line, room = append(lines, strings.Join(line, " ")), nil, rest
		}
		line, room = append(line, word), room-size-1
	}
	return append(lines, strings.Join(line, " "))
}
