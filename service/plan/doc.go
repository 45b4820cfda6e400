// Package plan predicts what a deletion does to a cluster. It is pure: a View and an Input go in, a Plan comes out.
//
// Make works in four steps. It follows owner references and the effect rules from the targets to every object that
// could be touched (reach.go). It works out what the garbage collector and the other controllers may do and must do
// to each (collector.go), which gives fates, waits and uncertainty. The leftover rules then name what nothing will
// collect, and the warning rules read the finished picture. rules.go lists all three kinds of rule.
package plan
