# Copies a PTX module, keeping `keep` evenly spaced kernels of its `total` and all else that it has.
/\.entry[ \t]/ {
    seen++
    skipping = int(seen * keep / total) == int((seen - 1) * keep / total)
}
!skipping { print; next }
{
    closed = gsub(/}/, "")
    depth += gsub(/{/, "") - closed
    if (closed && !depth) skipping = 0
}
