package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// result is one group's counts.
type result struct {
	group          group
	harms          [harms]int
	kills, outages int
	// amid is the percentage of kept orders that were processed while the faults went on.
	amid    int
	repeats int
}

// problem says why the result fails the run, or is empty.
func (r result) problem() string {
	switch {
	case r.group.Plant != "":
		if r.harms[r.group.shows] <= 0 {
			return "the plant went unnoticed"
		}
	case r.harms != [harms]int{}:
		return "harm was done"
	case r.kills == 0 || r.outages == 0:
		return "the faults missed this group"
	}
	return ""
}

// report prints the table, and returns whether every group is as it should be.
func report(out io.Writer, results []result) (ok bool, err error) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "commit mode\tprotocol\tplanted fault\tkills\tregistry waits\tamid faults\trepeats\t%s\t\n", strings.Join(harmNames[:], "\t"))
	ok = true
	for _, r := range results {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%d\t%d%%\t%d\t", r.group.Mode, r.group.Protocol, r.group.Plant, r.kills, r.outages, r.amid, r.repeats)
		for _, n := range r.harms {
			fmt.Fprintf(w, "%d\t", n)
		}
		if problem := r.problem(); problem != "" {
			ok = false
			fmt.Fprintln(w, "FAIL:", problem)
		} else {
			fmt.Fprintln(w, "ok")
		}
	}
	return ok, w.Flush()
}
