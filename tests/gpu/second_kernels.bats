#!/usr/bin/env bats
# Launches that `run` and `bench` send to a coarse kernel, or to a copy of the original.
# bats file_tags=slow
# shellcheck disable=SC2154 # run sets stderr
load gpu

SOURCE=$ROOT/tests/gpu/programs/launch_ways.cu

# ways [NVCC-FLAG] builds ./app.
ways() {
    needs_gpu
    once "$TEST_CACHE/ways${1:-}" nvcc -arch="$ARCH" "$@" "$SOURCE" -o "$TEST_CACHE/ways${1:-}"
    cp "$TEST_CACHE/ways${1:-}" app
}

# as_alone OPTION... leaves the messages in $stderr.
as_alone() {
    run -0 --separate-stderr timeout 60 "$PTXLIVE" run "$@" -- ./app
    echo "$stderr"
    agree "$output" "$(./app)"
}

@test "a coarsened kernel gives the same results in every way of launching it" {
    for flag in "" -rdc=true --default-stream=per-thread; do
        ways $flag
        as_alone -e 'kernel mix' -e 'coarsen 4' -e 'block 128' -e 'kernel staged' -e 'coarsen 3'
        contains "$stderr" "mix ran coarsened, first as 251 x 128 for 1001 x 128"
        contains "$stderr" "staged ran coarsened"
        contains "$stderr" "mix ran without coarsening, first for 7 x 128"
    done
}

@test "a larger block gets the original, with the same variables" {
    for flag in "" -rdc=true; do
        ways $flag
        as_alone -e 'kernel tally' -e 'block 64' -e 'kernel mix' -e 'block 64'
        contains "$stderr" "the original tally ran"
        contains "$stderr" "the original mix ran"
    done
}

@test "a file with a coarse kernel serves run and bench" {
    ways
    nvcc -arch="$ARCH" -ptx "$SOURCE" -o app.ptx
    ptxlive rewrite app.ptx -k mix -e 'coarsen 4' -o coarse.ptx
    as_alone --ptx coarse.ptx
    contains "$stderr" "mix ran coarsened"
    run -0 --separate-stderr ptxlive bench coarse.ptx -k mix --launch 1 --json -- ./app
    holds <(echo "$output") '.variants[1].identical'
    [[ $stderr != *"without coarsening"* ]]
}
