# Turns the --help of one command into a subsection of the manual page.

# Makes text stand for itself, so that it can be copied from the page into a shell.
function literal(text,    result, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (c in escape ? escape[c] : c)
    }
    return "\\&" result
}

function end_list() {
    if (in_list) print ".fi\n.RE"
    in_list = 0
}

BEGIN {
    escape["\\"] = "\\e"
    escape["-"] = "\\-"
    escape["'"] = "\\(aq"
    escape["`"] = "\\(ga"
    escape["~"] = "\\(ti"
}

/^usage: / {
    print ".SS " $3 "\n\\fB" literal(substr($0, length("usage: ") + 1)) "\\fR"
    next
}

/^$/ {
    end_list()
    starts_paragraph = 1
    next
}

# An option, perhaps with a letter before it, then its argument if it takes one.
match($0, /^  (-., )?-[^ ]+ /) {
    rest = substr($0, RLENGTH + 1)
    argument = rest
    sub(/ .*/, "", argument)
    help = substr(rest, length(argument) + 1)
    sub(/^ +/, "", help)
    print ".TP\n\\fB" literal(substr($0, 3, RLENGTH - 3)) "\\fR \\fI" literal(argument) "\\fR"
    print literal(help)
    next
}

starts_paragraph {
    print ".PP"
    starts_paragraph = 0
}

/^example: / {
    print "Example:\n.RS\n" literal(substr($0, length("example: ") + 1)) "\n.RE"
    next
}

/^  / {
    if (!in_list) print ".RS\n.nf"
    in_list = 1
    print literal(substr($0, 3))
    next
}

{
    end_list()
    if (/^[A-Z][A-Za-z ]*: /) print ".br"
    print literal($0)
}

END { end_list() }
