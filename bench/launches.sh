# shellcheck shell=bash
# The launch of each kernel under bench/kernels, and the best steps for it that were found by hand.
# A line is kernel|grid|block|arguments (see tests/gpu/launch.c)|steps.
benchmark_launches() {
    local M=$((1 << 20))
    cat <<TABLE
localsort|16384|256|z:$((4 * M)) f:$((64 * M)) $((4 * M)) 16|block 256;local to shared
scan|64|128|z:$((32 * M)) f:$((32 * M)) f:$((32 * M)) 8192 4096|block 128;prefetch 16 overlapped;limit blocks 1
spmv|4096|256|z:$M i:$M:16:48 c:$((48 * M)):$M f:$((48 * M)) f:$M $M|block 256;prefetch 4 grouped barrier;limit blocks 1
payload|8192|128|z:$M f:$((48 * M)) f:$((2 * M)) $M 128|block 128;demote 32
sgemm|16,33|256|z:$((9 * M)) f:$((9 * M)) f:$((4 * M)) 2048|block 256;prefetch 1 overlapped;limit blocks 1
sincos|4096|256|z:$((2 * M)) f:$((4 * M)) f:4096 256|assume small-angles
alias|32768|256|z:$((64 * M)) f:$((64 * M)) f:$((64 * M))|block 256;assume no-alias;batch 4;limit blocks 4
texgather|128,128|256|z:$((4 * M)) 2048$(printf ' t:2048%.0s' {1..8})|
nbody|1056|256|z:$((1056 * 1024)) f:$((1056 * 1024)) 4096|
lbm|16384|128|z:$((108 * M)) d:$((54 * M)) 128 $((2 * M))|
TABLE
}
