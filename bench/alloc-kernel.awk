# Copies a PTX module without its kernels, but for the one called `name`.
/\.entry[ \t]/ { skipping = !index($0, " " name "(") }
!skipping { print; next }
{
    closed = gsub(/}/, "")
    depth += gsub(/{/, "") - closed
    if (closed && !depth) skipping = 0
}
