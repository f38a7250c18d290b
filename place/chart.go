package place

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"
)

// The layout of one panel, in pixels.
const (
	panelWidth, panelHeight = 480, 360
	plotLeft, plotRight     = 64, 456
	plotTop, plotBottom     = 70, 304
)

// WriteChart draws locality against capacity as SVG, with one panel for each outcome.
func WriteChart(w io.Writer, outcomes []*Outcome) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="12" fill="#333" role="img">
<title>Locality against node capacity</title>
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
`, panelWidth*len(outcomes), panelHeight)
	for i, o := range outcomes {
		fmt.Fprintf(out, "<g transform=\"translate(%d)\">\n", i*panelWidth)
		drawPanel(out, o)
		fmt.Fprintln(out, "</g>")
	}
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}

// axis maps the values from 0 to a round number onto pixels.
type axis struct {
	step     float64
	ticks    int
	from, to float64
}

func newAxis(most, from, to float64) axis {
	step := math.Pow(10, math.Floor(math.Log10(most/6)))
	for _, factor := range [...]float64{1, 2, 5, 10} {
		if most/(step*factor) <= 6 {
			step *= factor
			break
		}
	}
	return axis{step, int(math.Ceil(most / step)), from, to}
}

func (a axis) at(v float64) float64 { return a.from + (a.to-a.from)*v/(a.step*float64(a.ticks)) }

func drawPanel(w io.Writer, o *Outcome) {
	text := func(x, y float64, attributes, format string, args ...any) {
		fmt.Fprintf(w, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes, fmt.Sprintf(format, args...))
	}
	const middle = `text-anchor="middle"`
	most := 0.01
	for _, p := range o.Points {
		most = max(most, p.Locality, p.Sqoop)
	}
	x, y := newAxis(o.Capacities[len(o.Capacities)-1], plotLeft, plotRight), newAxis(most, plotBottom, plotTop)

	if n := len(o.Unfit); n > 0 {
		edge := x.at(o.Unfit[n-1])
		fmt.Fprintf(w, "<path d=\"M%d %dH%.1fV%dH%[1]dz\" fill=\"#eee\"/>\n", plotLeft, plotTop, edge, plotBottom)
		text(plotRight, 50, `text-anchor="end" fill="#777"`, "grey: does not fit")
	}
	text(plotLeft, 26, `font-size="15" font-weight="bold"`, "%d tables on %d nodes", o.Tables, o.Nodes)
	for i := range y.ticks + 1 {
		v := y.step * float64(i)
		fmt.Fprintf(w, "<path d=\"M%d %.1fH%d\" stroke=\"#ddd\"/>\n", plotLeft, y.at(v), plotRight)
		text(plotLeft-8, y.at(v)+4, `text-anchor="end"`, "%.4g%%", 100*v)
	}
	for i := range x.ticks + 1 {
		text(x.at(x.step*float64(i)), plotBottom+18, middle, "%.6g", x.step*float64(i))
	}
	text((plotLeft+plotRight)/2, plotBottom+40, middle, "node capacity, GB")
	text(-(plotTop+plotBottom)/2, 18, middle+` transform="rotate(-90)"`, "locality")

	series := func(name, colour, dashes string, legend float64, value func(Point) float64) {
		var points strings.Builder
		for _, p := range o.Points {
			fmt.Fprintf(&points, "%.1f,%.1f ", x.at(p.Capacity), y.at(value(p)))
			fmt.Fprintf(w, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=%q/>\n", x.at(p.Capacity), y.at(value(p)), colour)
		}
		for _, line := range [...]string{points.String(), fmt.Sprintf("%v,46 %v,46", legend, legend+22)} {
			fmt.Fprintf(w, "<polyline points=%q fill=\"none\" stroke=%q stroke-width=\"2\" stroke-dasharray=%q/>\n", line, colour, dashes)
		}
		text(legend+28, 50, `text-anchor="start"`, "%s", name)
	}
	series("rowfold", "#0072b2", "none", plotLeft, func(p Point) float64 { return p.Locality })
	series("Sqoop (random)", "#d55e00", "5 3", plotLeft+95, func(p Point) float64 { return p.Sqoop })
}
