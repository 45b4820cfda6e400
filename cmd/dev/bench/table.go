package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// line is one row of the printed table. A cell that was not measured is empty.
type line struct {
	work, cascade, kubectl, tree, floor string
	ratios                              []string
}

type table []line

func (b *bench) report(l line) {
	b.table = append(b.table, l)
	progress("%s", l)
}

func (t table) String() string {
	text := "| Work | Cascade | kubectl | kubectl-tree | Floor | Ratios |\n|---|---|---|---|---|---|\n"
	for _, l := range t {
		text += l.String() + "\n"
	}
	return text
}

func (l line) String() string {
	ratios := slices.DeleteFunc(slices.Clone(l.ratios), func(v string) bool { return v == "" })
	return "| " + strings.Join([]string{l.work, l.cascade, l.kubectl, l.tree, l.floor, strings.Join(ratios, "; ")}, " | ") + " |"
}

// faster says how many times faster ours is than theirs. It is empty if theirs was not measured.
func faster(ours, theirs time.Duration, whose string) string {
	if theirs == 0 {
		return ""
	}
	return times(theirs.Seconds()/ours.Seconds(), "as fast as "+whose)
}

// within says how many times as long ours takes as theirs.
func within(ours, theirs time.Duration, whose string) string {
	return times(ours.Seconds()/theirs.Seconds(), "the time of "+whose)
}

func times(ratio float64, what string) string { return figure(ratio) + "x " + what }

// took is empty for zero, which stands for not measured.
func took(d time.Duration, notes ...string) string {
	if d == 0 {
		return ""
	}
	text := figure(d.Seconds()) + " s"
	if d < time.Second {
		text = figure(d.Seconds()*1000) + " ms"
	}
	for _, note := range notes {
		text += " (" + note + ")"
	}
	return text
}

// figure keeps three digits, or all before the point.
func figure(x float64) string {
	if x >= 100 {
		return count(int(x + 0.5))
	}
	return fmt.Sprintf("%.3g", x)
}

func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }
