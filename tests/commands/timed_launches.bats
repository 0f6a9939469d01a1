#!/usr/bin/env bats
# Which launches are timed, and in what state, on the simulated GPU.
load helpers
load mock

# timed PROGRAM-WORD... leaves out.json, and checks that the program prints each time what it does alone.
timed() {
    ptxlive bench same.ptx --json -- program "$@" results clock >out.json 2>said
    agree "$(grep 'counted\|took\|host' said | sort -u)" "$(program "$@" results clock | grep 'counted\|took\|host' | sort -u)"
}

setup_gpu() {
    use_mock_gpu
    variant same
}

@test "the launches that take the time are timed, each kind with its share" {
    setup_gpu
    timed us=400 k:128 grid=999 us=100 times=200 k:128
    holds out.json '.launch | .number == 2 and .grid[0] == 999 and (.share - 20000 / 20400 | fabs) < 0.002'
    holds out.json '(.launch.in_program - 100 | fabs) < 1 and .other_launches == [] and .launches == 201'
    timed times=3 k:64 grid=50 us=200 k:64 times=1 us=10 k:32
    holds out.json '[.launch, .other_launches[].launch | [.number, (.share * 100 | round)]] == [[4, 66], [1, 33]]'
    holds out.json '.runs == 2'
    valid out.json
}

@test "launches of one shape are told apart by their time, and grids that differ a little are one kind" {
    setup_gpu
    timed us=10 times=5 k:64 us=900 k:64
    holds out.json '.launch.number == 6 and .other_launches == [] and (.variants[0].microseconds - 900 | fabs) < 9'
    local words=() grid
    for grid in {100..140}; do words+=("grid=$grid" k:64); done
    timed us=700 grid=1 k:64 us=100 "${words[@]}"
    holds out.json '.launch.grid[0] >= 100 and .launch.share > 0.84 and .other_launches[0].launch.number == 1'
}

@test "of several kernels that match, the one with the most time is taken" {
    setup_gpu
    sed 's/entry k/entry j/' same.ptx | tail -n +5 | cat same.ptx - >both.ptx
    ptxlive bench both.ptx -k '[jk]' --json -- program k:32 us=300 j:32 >out.json 2>/dev/null
    holds out.json '.kernel == "j"'
    ptxlive bench both.ptx -k '[jk]' --launch 1 --json -- program k:32 us=300 j:32 >out.json 2>/dev/null
    holds out.json '.kernel == "k"'
}

@test "the cache is as cold as the program leaves it" {
    setup_gpu
    timed input=1024 sets=16 cold=200 times=64 k:128
    holds out.json '.launch.cold_cache and (.variants[0].microseconds / .launch.in_program - 1 | fabs) < 0.03'
    holds out.json '.variants[0].microseconds > 290'
    timed input=1024 sets=1 cold=200 times=64 k:128
    holds out.json '(.launch.cold_cache | not) and .variants[0].microseconds < 110'
}

@test "times arrive from a process that resets the GPU, and from several processes and threads" {
    setup_gpu
    ptxlive bench same.ptx --json -- program us=300 times=2 k:64 sync reset >out.json 2>/dev/null
    holds out.json '(.launch.in_program - 300 | fabs) < 3'
    ptxlive bench same.ptx --json -- sh -c 'program k:32; program times=3 grid=80 k:32 thread:2 times=1 k:32 join sync' >out.json 2>/dev/null
    holds out.json '.launches == 5 and .launch.number == 2 and (.launch.share - 0.8 | fabs) < 0.01'
}

@test "launches with no time are warned of, and the first is then timed" {
    setup_gpu
    ptxlive bench same.ptx --json -- program times=3 k:64 _exit:0 >out.json 2>said
    contains "$(<said)" "CUPTI gave no time for 3 of the 3 launches"
    holds out.json '.launch | .number == 1 and .share == null and .in_program == null'
}

@test "a forked worker that waits for the GPU has its times, although it ends with _exit" {
    setup_gpu
    cc -pthread -Wl,--wrap=main "$MOCKS"/{program.o,libcuda.so.1} -o forking -x c - <<'C'
#include <sys/wait.h>
#include <unistd.h>
int __real_main(int, char **);
int __wrap_main(int count, char **words) { return fork() ? wait(0) < 0 : __real_main(count, words); }
C
    ptxlive bench same.ptx --json -- ./forking us=300 k:64 sync _exit:0 >out.json 2>said
    holds out.json '(.launch.in_program - 300 | fabs) < 3'
}

@test "a kernel that runs only in a graph is timed there, and every node still runs once" {
    setup_gpu
    timed stream=own capture j:32 k:64 j:32 end forget graph:3
    holds out.json '.launch.in_graph and .launch.number == 1 and .launches == 3 and .variants[1].identical'
    timed nodes j:32 host memset k:64 fork j:32 us=300 grid=70 k:128 host end-params graph:2 destroy
    holds out.json '[.launch, .other_launches[].launch | .block[0]] == [128, 64] and .runs == 2'
    timed by=library load:same.ptx nodes k:64 end graph:2
    holds out.json '.launch.in_graph'
}

@test "a graph that the program updates is followed" {
    setup_gpu
    timed nodes j:32 k:64 end graph:1 us=900 set:k:256 graph:2
    holds out.json '.launch.block[0] == 256 and .launch.number == 2'
    timed stream=own capture j:32 k:64 end graph:1 us=900 capture j:32 k:128 update graph:2
    holds out.json '.launch.block[0] == 128 and .launch.number == 2'
}

@test "a graph that cannot be cut is refused by name, and the program's results stay" {
    setup_gpu
    run -1 ptxlive bench same.ptx -- program nodes alloc k:64 end graph:1 sync
    contains "$output" "in a graph that allocates memory"
    COLUMNS=300 run -0 ptxlive tune -- program load:same.ptx nodes alloc k:64 end graph:1 sync
    contains "$output" "k: it runs only where it cannot be held"
    run -1 ptxlive bench same.ptx -- program nodes k:64 end nodes child end graph:1 sync
    contains "$output" "lies inside another"
    run -1 ptxlive bench same.ptx -- program nodes k:64 j:32 end enable:0 graph:2 results
    contains "$output" "has changed a node of its graph"
    same "$(grep -c -e 'k counted 2' -e 'j counted 0' <<<"$output")" 4
    run -1 ptxlive bench same.ptx -- program stream=own nodes j:32 k:64 end sync capture j:32 thread:2 stream=per-thread graph:1 join end sync
    contains "$output" "another stream is in graph capture"
    same "$(grep -c 'program ends' <<<"$output")" 2
    MOCK_IGNORES_WRITES=1 run -3 ptxlive bench same.ptx -- program nodes j:32 k:64 end graph:1 results
    contains "$output" "did not launch the rest of a graph"
    same "$(grep -c 'j counted' <<<"$output")" 1
}

@test "of two kernels with one name, the input's own is timed" {
    use_mock_gpu
    kernel small.ptx '.reqntid 64' <<<'st.global.u32 [%rd1], %r1;'
    kernel large.ptx '.reqntid 128' <<<'st.global.u32 [%rd2], %r1;'
    ptxlive bench small.ptx --json -- program load:large.ptx us=900 k:128 load:small.ptx us=50 k:64 >out.json 2>/dev/null
    holds out.json '.launch.block[0] == 64 and .launch.number == 2 and .largest_block == 64 and .launch.share == 1'
}
