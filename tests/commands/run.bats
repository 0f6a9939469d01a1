#!/usr/bin/env bats
# `run`, as the program sees it, on the simulated GPU. swap.bats has which code it builds.
# shellcheck disable=SC2154 # run sets stderr
load helpers
load mock

FAST=(-e 'kernel k' -e 'block 128' -e 'local to shared')

# ran PROGRAM-WORD... prints "new" or "old" for each launch under those steps.
ran() {
    ptxlive run "${FAST[@]}" -- program trace "$@" 2>said | awk '$1 == "ran" { print $(NF - 1) ? "new" : "old" }' | paste -sd ' '
}

@test "code is swapped in each way of loading it, and only the chosen kernel" {
    use_mock_gpu
    tunable k j
    for way in data ex fatbin file library library-file wrapper; do
        same "$way: $(ran by=$way load:k.fatbin k:128 j:128 handle=function k:64)" "$way: new old new"
        same "$(<said)" "ptxlive: note: replaced k: block 128; local to shared"
    done
    same "$(ran load:k.ptx k:128 unload load:k.ptx k:128)" "new new"
    same "$(program load:k.fatbin trace k:128 | grep -c ' 0 shared')" 1
}

@test "a launch that the steps do not cover gets the original" {
    use_mock_gpu
    tunable k j
    for words in by=data by=wrapper "by=library handle=function" call=ex call=cooperative; do
        # shellcheck disable=SC2086 # a list of words
        same "$words: $(ran $words load:k.fatbin k:128 k:256 k:32)" "$words: new old new"
    done
    contains "$(<said)" "the original k ran where the new code does not fit, first for 4 x 256"
    same "$(ran load:k.fatbin stream=own capture k:128 k:256 end graph:1)" "new old"
    same "$(ran load:k.fatbin nodes k:256 k:128 end graph:1 set:k:512 graph:1)" "old new old old"
    same "$(ran load:k.fatbin thread:2 k:256 k:64 join)" "old new"
    same "$(ran load:k.fatbin dynamic=4096 k:128 dynamic=49152 k:128)" "new old"
    same "$(ran load:k.fatbin allow:k:232448 dynamic=100000 k:128 dynamic=232448 k:128)" "new old"
}

@test "a cooperative grid that only the original can hold gets that" {
    use_mock_gpu
    tunable k j
    same "$(ran load:k.fatbin call=cooperative dynamic=13000 grid=132 k:128 grid=$((132 * 16)) k:128)" "new old"
}

@test "the program's questions about a kernel are answered for the original" {
    use_mock_gpu
    tunable k j
    for way in data wrapper; do
        agree "$(ptxlive run "${FAST[@]}" -- program by=$way load:k.fatbin query:k:256 k:64 results 2>/dev/null)" \
            "$(program by=$way load:k.fatbin query:k:256 k:64 results)"
    done
}

@test "it exits as the program does, or with 1 for what was refused or never matched" {
    use_mock_gpu
    tunable k j
    run -0 --separate-stderr ptxlive run "${FAST[@]}" -- program load:k.fatbin k:64 stdin <<<hello
    same "$output" $'the program starts\nhello\nthe program ends'
    run -7 ptxlive run "${FAST[@]}" -- program load:k.fatbin k:64 exit:7
    run -134 ptxlive run "${FAST[@]}" -- sh -c 'kill -ABRT $$'
    contains "$output" "warning: \`kernel k\` never matched: the program never used CUDA"
    run -1 --separate-stderr ptxlive run -e 'kernel nothing' -e nounroll -- program load:k.fatbin trace k:64 results
    agree "$output" "$(program load:k.fatbin trace k:64 results)"
    same "$stderr" "ptxlive: error: \`kernel nothing\` never matched: the program loaded no such kernel"
    run -1 ptxlive run -e 'kernel k' -e 'roles 24' -- program load:k.fatbin k:64 results
    contains "$output" "no swap for k"
    contains "$output" "k counted 1"
    MOCK_NO_GPU=1 run -3 ptxlive run "${FAST[@]}" -- program k:64
    contains "$output" "run needs a GPU"
    run -1 ptxlive run "${FAST[@]}" -- ./missing
    run -2 ptxlive run --ptx k.ptx -k j -- program k:64
    contains "$output" "--ptx replaces a whole module"
    echo '# nothing' >empty.steps
    run -0 ptxlive run -f empty.steps -- program load:k.fatbin k:64
    ! ldconfig -p | grep -q libcuda.so.1 || return 0
    LD_LIBRARY_PATH='' run -3 ptxlive run "${FAST[@]}" -- touch ran
    [[ ! -e ran ]]
}

@test "a driver that ignores the swap is noticed" {
    use_mock_gpu
    tunable k j
    MOCK_IGNORES_WRITES=1 run -1 ptxlive run "${FAST[@]}" -- program load:k.fatbin trace k:64 results
    contains "$output" "no swap for k: this driver does not let a call's arguments be changed"
    contains "$output" "k counted 1"
    [[ $output != *"note: replaced"* ]]
}

@test "what lies in a file and is of no concern is passed over the next time, until the file changes" {
    use_mock_gpu
    tunable j
    program_with j.fatbin app
    run -1 ptxlive run "${FAST[@]}" -- ./app by=wrapper load:embedded j:32
    [[ $(find "$XDG_CACHE_HOME" -name unrelated) ]]
    tunable k
    program_with k.fatbin app
    run -0 ptxlive run "${FAST[@]}" -- ./app by=wrapper load:embedded k:32
}
