package bench

import (
	"bufio"
	"cmp"
	"fmt"
	"html"
	"io"
	"math"
)

// The chart's measures, in pixels.
const (
	chartWidth = 1060
	margin     = 16
	lineHeight = 20
	loadColumn = 215
	plotLeft   = 680
	plotRight  = chartWidth - 2*margin
)

// The chart paints its own background, so it can be read on a page of either shade.
// Blue and orange differ to the colour-blind too.
const chartStyle = `text{font:12px system-ui,sans-serif;fill:#1f2328}
.title{font-size:16px;font-weight:600}.faint{fill:#59636e}.end{text-anchor:end}.middle{text-anchor:middle}
.page{fill:#fff}.stripe{fill:#f3f5f7}.grid{stroke:#d1d9e0}.ink{stroke:#1f2328}.win{fill:#3d8bf0}.loss{fill:#e8710a}
@media (prefers-color-scheme:dark){text{fill:#e6edf3}.faint{fill:#9ba5b0}
.page{fill:#0d1117}.stripe{fill:#171d25}.grid{stroke:#3d444d}.ink{stroke:#e6edf3}}`

// WriteSVG draws a bar for each ratio. The scale is logarithmic, so that a loss by
// half is as long as a win by double.
func (r *Report) WriteSVG(w io.Writer) error {
	const title = "fastrq-embedded against the better peer"
	c := canvas{Writer: bufio.NewWriter(w), low: -1, high: 1}
	for _, result := range r.Results {
		if result.Ratio > 0 {
			c.low = min(c.low, math.Floor(math.Log2(result.Ratio)))
			c.high = max(c.high, math.Ceil(math.Log2(result.Ratio)))
		}
	}
	above := append(r.conditions(), "Right of 1x is a win, and left a loss. The line on a bar spans the rounds. Rates are compared unless a figure is named.")
	below := r.means()
	top := float64(len(above)+3) * lineHeight
	bottom := top + float64(len(r.Results))*lineHeight
	height := bottom + float64(len(below)+1)*lineHeight

	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%g" viewBox="0 0 %[1]d %[2]g">`+"\n", chartWidth, height)
	fmt.Fprintf(c, "<title>%s</title>\n<style>%s</style>\n", title, chartStyle)
	c.rect("page", 0, 0, chartWidth, height)
	c.text("title", margin, lineHeight/2, title)
	for i, line := range above {
		c.text("faint", margin, (float64(i)+1.6)*lineHeight, line)
	}
	for i := 0; i < len(r.Results); i += 2 {
		c.rect("stripe", 0, top+float64(i)*lineHeight, chartWidth, lineHeight)
	}
	c.axis(top, bottom)
	for i, result := range r.Results {
		c.result(result, top+float64(i)*lineHeight)
	}
	c.line("ink", c.x(1), top, c.x(1), bottom)
	for i, line := range below {
		c.text("", margin, bottom+(float64(i)+0.5)*lineHeight, line)
	}
	fmt.Fprintln(c, "</svg>")
	return c.Flush()
}

type canvas struct {
	*bufio.Writer
	low, high float64 // the ends of the axis, as powers of two
}

func (c canvas) x(ratio float64) float64 {
	power := min(max(math.Log2(max(ratio, 0)), c.low), c.high)
	return plotLeft + (plotRight-plotLeft)*(power-c.low)/(c.high-c.low)
}

func (c canvas) axis(top, bottom float64) {
	const maxTicks = 9
	step := math.Ceil((c.high - c.low) / maxTicks)
	for power := math.Ceil(c.low/step) * step; power <= c.high; power += step {
		label := fmt.Sprintf("%.0fx", math.Exp2(power))
		if power < 0 {
			label = fmt.Sprintf("1/%.0f", math.Exp2(-power))
		}
		x := c.x(math.Exp2(power))
		c.line("grid", x, top, x, bottom)
		c.text("faint middle", x, top-lineHeight, label)
	}
}

func (c canvas) result(r Result, y float64) {
	c.text("", margin, y, r.Workload)
	load := r.Load.String()
	if r.Figure != Rate {
		load += ": " + r.Figure.label()
	}
	c.text("faint", loadColumn, y, load)
	if r.Ratio <= 0 {
		c.text("faint", c.x(1)+4, y, fmt.Sprintf("%.40s", cmp.Or(r.excuse(), "no peer")))
		return
	}
	class, from, to := "win", c.x(1), c.x(r.Ratio)
	if r.Ratio < 1 {
		class, from, to = "loss", to, from
	}
	c.rect(class, from, y+4, to-from, lineHeight-8)
	c.line("ink", c.x(r.Low), y+lineHeight/2, c.x(r.High), y+lineHeight/2)
	c.text("end", plotLeft-8, y, times(r.Ratio))
}

func (c canvas) rect(class string, x, y, width, height float64) {
	fmt.Fprintf(c, `<rect class=%q x="%.1f" y="%.1f" width="%.1f" height="%.1f"/>`+"\n", class, x, y, width, height)
}

func (c canvas) line(class string, x1, y1, x2, y2 float64) {
	fmt.Fprintf(c, `<line class=%q x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f"/>`+"\n", class, x1, y1, x2, y2)
}

// text writes s in the line whose top is y.
func (c canvas) text(class string, x, y float64, s string) {
	fmt.Fprintf(c, `<text class=%q x="%.1f" y="%.1f">%s</text>`+"\n", class, x, y+14, html.EscapeString(printable(s)))
}
