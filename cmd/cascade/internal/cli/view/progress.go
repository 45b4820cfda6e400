package view

import (
	"strings"

	"github.com/cascade/cascade/cmd/cascade/internal/cli/terminal"
	"github.com/cascade/cascade/service/deletion"
)

const (
	barWidth = 30
	// liveBlockers keeps the live area lower than any terminal, which could not erase it otherwise.
	liveBlockers = 3
)

// Progress shows a running deletion: a bar and its blockers on a terminal, and elsewhere each blocker as it appears.
type Progress struct {
	view View
	live *terminal.Live
	told map[string]bool
}

// Progress starts showing a deletion. Close it before writing anything else.
func (v View) Progress() *Progress {
	return &Progress{view: v, live: v.Live(), told: map[string]bool{}}
}

// Show brings the display up to date.
func (p *Progress) Show(event deletion.Event) {
	if p.view.CanRedraw() {
		p.live.Draw(func(canvas *terminal.Screen) { View{Screen: canvas}.frame(event) })
		return
	}
	for _, b := range event.Blockers {
		if key := title(b.Object) + b.Message; !p.told[key] {
			p.told[key] = true
			p.view.blocker(b)
		}
	}
}

// Close removes the bar.
func (p *Progress) Close() { p.live.Clear() }

func (v View) frame(event deletion.Event) {
	s := event.Summary
	settled := s.Total - s.Pending - s.Terminating - s.Remaining
	full := min(max(barWidth*settled/max(s.Total, 1), 0), barWidth)
	v.Line(
		terminal.Green.Text(strings.Repeat("█", full)), terminal.Dim.Text(strings.Repeat("░", barWidth-full)),
		terminal.Plain.Textf(" %d/%d %s", settled, s.Total, event.State),
	)
	for _, b := range event.Blockers[:min(len(event.Blockers), liveBlockers)] {
		v.blocker(b)
	}
	if rest := len(event.Blockers) - liveBlockers; rest > 0 {
		v.Line(terminal.Dim.Textf("and %d more", rest))
	}
}
