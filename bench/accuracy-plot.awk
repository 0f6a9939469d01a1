# The scatter plot, in SVG: two predictors against ptxas's count, on logarithmic axes. It takes the
# lines that accuracy-table.awk takes, and leaves out the libraries that constants were fitted to.
BEGIN {
    FS = "\t"
    LEAST = 4; MOST = 300; SIDE = 340; TOP = 60; MARGIN = 60
}

function scaled(registers) {
    registers = registers < LEAST ? LEAST : registers > MOST ? MOST : registers
    return SIDE * log(registers / LEAST) / log(MOST / LEAST)
}

function text(x, y, anchor, words) {
    printf "<text x='%.0f' y='%.0f' text-anchor='%s'>%s</text>\n", x, y, anchor, words
}

function panel(left, title, counts,    registers, at, point, pair) {
    printf "<g transform='translate(%d %d)'>\n", left, TOP
    for (registers = LEAST; registers < MOST; registers *= 2) {
        at = scaled(registers)
        printf "<path d='M%.0f 0V%dM0 %.0fH%d' stroke='#e4e4e4'/>\n", at, SIDE, SIDE - at, SIDE
        text(at, SIDE + 18, "middle", registers)
        text(-8, SIDE - at + 4, "end", registers)
    }
    printf "<path d='M0 %dL%d 0' stroke='#888'/>\n", SIDE, SIDE
    text(SIDE / 2, -10, "middle", title)
    text(SIDE / 2, SIDE + 38, "middle", "Registers that ptxas uses")
    print "<g fill='#1f66b0' fill-opacity='.4'>"
    for (point in counts) {
        split(point, pair, SUBSEP)
        printf "<circle cx='%.0f' cy='%.0f' r='%.1f'/>\n", scaled(pair[1]), SIDE - scaled(pair[2]),
            1.5 * counts[point] ^ 0.33
    }
    print "</g></g>"
}

$2 != "fitted" {
    kernels++
    estimates[$3, $4]++
    peaks[$3, $7]++
}

END {
    width = 2 * (MARGIN + SIDE) + 20
    printf "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'", width, TOP + SIDE + 52
    print " font-family='sans-serif' font-size='13' fill='#222'>"
    print "<rect width='100%' height='100%' fill='white'/>"
    text(width / 2, 22, "middle", (kernels + 0) " kernels on " arch ". A larger dot is more kernels.")
    printf "<g transform='translate(18 %d) rotate(-90)'>\n", TOP + SIDE / 2
    text(0, 0, "middle", "Registers predicted")
    print "</g>"
    panel(MARGIN, "Peak live registers", peaks)
    panel(2 * MARGIN + SIDE, "The estimate", estimates)
    print "</svg>"
}
