package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	chartWidth            = 980
	plotLeft, plotRight   = 450, 870
	plotTop               = 84
	rowHeight, barHeight  = 24, 14
	margin, footer, drift = 16, 40, 4 // drift moves a baseline down, to centre its text.
)

const (
	metColour, missedColour = "#2a7ab0", "#d9741a"
	ink, faintInk, gridInk  = "#1f2328", "#656d76", "#dde1e6"
)

// canvas is an SVG drawing whose x axis is a logarithmic one, from 10^low to 10^high.
type canvas struct {
	strings.Builder
	low, high float64
}

func (c *canvas) x(speedUp float64) float64 {
	return plotLeft + (plotRight-plotLeft)*(math.Log10(speedUp)-c.low)/(c.high-c.low)
}

func (c *canvas) box(x, y, width, height float64, colour string) {
	fmt.Fprintf(c, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x, y, width, height, colour)
}

func (c *canvas) text(x, y float64, anchor, colour, text string) {
	fmt.Fprintf(c, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\">%s</text>\n", x, y+drift, anchor, colour, html.EscapeString(text))
}

func (l line) speedUp() float64 { return l.Peer.Warm / l.Dowser.Warm }

// goal is the least speed-up that meets the target.
func (l line) goal() float64 { return l.Peer.Warm / l.target.limit(l.Peer.Warm) }

// chart draws each row's speed-up as a bar from 1×, with a tick at its target.
func chart(lines []line, scale float64) string {
	lines = slices.DeleteFunc(lines, func(l line) bool { return l.target.terms == asSize || l.against == fixedLimit })
	c := &canvas{low: -1, high: 1}
	for _, l := range lines {
		if l.missing == "" {
			c.low = min(c.low, math.Floor(math.Log10(min(l.speedUp(), l.goal()))))
			c.high = max(c.high, math.Ceil(math.Log10(max(l.speedUp(), l.goal()))))
		}
	}
	plotHeight := float64(rowHeight * len(lines))
	height := plotTop + plotHeight + footer
	fmt.Fprintf(c, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%[1]d\" height=\"%.0[2]f\" viewBox=\"0 0 %[1]d %.0[2]f\" "+
		"font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\">\n", chartWidth, height)
	c.box(0, 0, chartWidth, height, "#ffffff")
	fmt.Fprintf(c, "<text x=\"%d\" y=\"30\" font-size=\"17\" font-weight=\"bold\" fill=\"%s\">How many times as fast Dowser is, warm, at TPC-H scale %g</text>\n",
		margin, ink, scale)
	c.legend()
	for power := c.low; power <= c.high; power++ {
		x, colour := c.x(math.Pow(10, power)), gridInk
		if power == 0 {
			colour = faintInk
		}
		c.box(x-0.5, plotTop, 1, plotHeight, colour)
		c.text(x, plotTop+plotHeight+margin, "middle", faintInk, figure(math.Pow(10, power))+"×")
	}
	for i, l := range lines {
		c.row(l, plotTop+rowHeight*(float64(i)+0.5))
	}
	c.WriteString("</svg>\n")
	return c.String()
}

func (c *canvas) legend() {
	const y, step = plotTop - margin, 90
	c.text(margin, y, "start", faintInk, "Work")
	c.text(againstLeft, y, "start", faintInk, "Against")
	for i, key := range []struct {
		name, colour string
		width        float64
	}{{"met", metColour, barHeight}, {"missed", missedColour, barHeight}, {"target", ink, 2}} {
		right := float64(plotLeft + barHeight + i*step)
		c.box(right-key.width, y-barHeight/2, key.width, barHeight, key.colour)
		c.text(right+6, y, "start", faintInk, key.name)
	}
}

// againstLeft is where the second column of labels starts.
const againstLeft = 296

func (c *canvas) row(l line, y float64) {
	c.text(margin, y, "start", ink, strings.ReplaceAll(l.work, "`", ""))
	c.text(againstLeft, y, "start", faintInk, l.against)
	if l.missing != "" {
		c.text(chartWidth-margin, y, "end", faintInk, l.missing)
		return
	}
	colour := missedColour
	if l.met() {
		colour = metColour
	}
	from, to := c.x(1), c.x(l.speedUp())
	c.box(min(from, to), y-barHeight/2, max(1, math.Abs(to-from)), barHeight, colour)
	c.box(c.x(l.goal())-1, y-barHeight/2-3, 2, barHeight+6, ink)
	c.text(chartWidth-margin, y, "end", colour, figure(l.speedUp())+"×")
}
