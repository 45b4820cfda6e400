package terminal

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// CanAsk reports whether a question would be seen here, and answered on in by a person.
func (s *Screen) CanAsk(in io.Reader) bool {
	file, ok := in.(*os.File)
	return ok && s.IsTerminal() && term.IsTerminal(int(file.Fd()))
}

// Ask returns the line typed after a question, trimmed and in lower case. Ctrl-D gives the empty answer.
func (s *Screen) Ask(ctx context.Context, in io.Reader, question ...Span) (string, error) {
	s.send(s.render(question) + " ")
	answers := make(chan string, 1)
	go func() {
		line, err := bufio.NewReader(in).ReadString('\n')
		if err != nil {
			line = ""
		}
		answers <- line
	}()
	select {
	case <-ctx.Done():
		s.Line()
		return "", ctx.Err()
	case line := <-answers:
		if line == "" {
			s.Line()
		}
		return strings.ToLower(strings.TrimSpace(line)), s.err
	}
}
