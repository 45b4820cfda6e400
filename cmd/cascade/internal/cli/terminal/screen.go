// Package terminal writes text for people. Whatever it is given, the only escape sequences that it sends are its own.
package terminal

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"
)

const (
	usualWidth = 80
	// narrowest keeps deeply indented text from becoming a word a line.
	narrowest = 30
)

// Screen is an output stream, which may or may not be a terminal.
type Screen struct {
	out io.Writer
	// width is zero unless it is a terminal.
	width          int
	colour, redraw bool
	lines          int
	err            error
}

// Open returns the screen of a stream. A terminal gets wrapped text and, unless NO_COLOR is set, colour.
func Open(out io.Writer) *Screen {
	s := &Screen{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		if s.width, _, _ = term.GetSize(int(file.Fd())); s.width <= 0 {
			s.width = usualWidth
		}
		s.redraw = os.Getenv("TERM") != "dumb"
		s.colour = s.redraw && os.Getenv("NO_COLOR") == ""
	}
	return s
}

// IsTerminal reports whether a person is likely to be reading.
func (s *Screen) IsTerminal() bool { return s.width > 0 }

// CanRedraw reports whether a [Live] area works here.
func (s *Screen) CanRedraw() bool { return s.redraw }

// Err returns the first error of a write.
func (s *Screen) Err() error { return s.err }

// Write sends bytes as they are. It is for files and pipes, which must get a format's exact bytes.
func (s *Screen) Write(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.out.Write(p)
	}
	return n, s.err
}

func (s *Screen) send(text string) { _, _ = io.WriteString(s, text) } // Err has the error.

func (s *Screen) render(spans []Span) string {
	var line strings.Builder
	for _, span := range spans {
		if s.colour && span.style != Plain && span.text != "" {
			fmt.Fprintf(&line, "\x1b[%sm%s\x1b[0m", span.style, span.text)
		} else {
			line.WriteString(span.text)
		}
	}
	return line.String()
}

// Line writes one line.
func (s *Screen) Line(spans ...Span) {
	s.send(s.render(spans) + "\n")
	s.lines++
}

// Paragraph writes text after a lead. On a terminal it is wrapped, and its later lines follow the indent.
func (s *Screen) Paragraph(lead, indent []Span, text Span) {
	room := func(prefix []Span) int {
		if !s.IsTerminal() {
			return math.MaxInt
		}
		return max(s.width-length(prefix), narrowest)
	}
	for _, line := range wrap(text.text, room(lead), room(indent)) {
		s.Line(append(slices.Clip(lead), Span{text.style, line})...)
		lead = indent
	}
}

// Table writes rows in columns under a header, as kubectl does.
func (s *Screen) Table(header []string, rows [][]string) {
	table := tabwriter.NewWriter(s, 0, 0, 3, ' ', 0)
	for _, row := range slices.Concat([][]string{header}, rows) {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = Safe(cell); cell == "" {
				cells[i] = "-"
			}
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // Err has the error.
	}
	_ = table.Flush()
}

// Live is the bottom of a screen, drawn again and again.
type Live struct {
	screen *Screen
	height int
}

// Live starts a live area. Nothing else may write to the terminal until it is cleared.
func (s *Screen) Live() *Live { return &Live{screen: s} }

// Draw replaces the area with what draw writes.
func (l *Live) Draw(draw func(*Screen)) {
	var frame strings.Builder
	canvas := &Screen{out: &frame, width: l.screen.width, colour: l.screen.colour}
	draw(canvas)
	// With the terminal's own wrapping off, each line takes one row, however wide its characters are.
	l.screen.send(l.erase() + "\x1b[?7l" + frame.String() + "\x1b[?7h")
	l.height = canvas.lines
}

// Clear removes the area.
func (l *Live) Clear() {
	l.screen.send(l.erase())
	l.height = 0
}

func (l *Live) erase() string {
	if l.height == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", l.height)
}
