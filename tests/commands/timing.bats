#!/usr/bin/env bats
# bench, and tune with an input, on the simulated GPU. tests/gpu has real programs.
# shellcheck disable=SC2154 # run sets stderr
load helpers
load mock

@test "with no driver or no GPU, the commands exit 3 and say so" {
    use_mock_gpu
    variant same
    for command in "bench same.ptx" "tune same.ptx" "tune -o x" "capture -o saved"; do
        # shellcheck disable=SC2086 # a list of words
        MOCK_NO_GPU=1 run -3 ptxlive $command -- touch ran
        contains "$output" "needs a GPU, and the driver says: no CUDA-capable device"
    done
    [[ ! -e ran && ! -e saved ]]
    ! ldconfig -p | grep -q libcuda.so.1 || skip "there is a driver"
    LD_LIBRARY_PATH='' run -3 ptxlive bench same.ptx -- touch ran
    contains "$output" "no NVIDIA driver"
}

@test "wrong calls are refused before anything runs" {
    variant same
    for call in "bench same.ptx" "bench -- true" "bench same.ptx --launch 0 -- true" \
        "bench same.ptx --tolerance -1 -- true" "tune same.ptx --budget 0 -- true" \
        "tune same.ptx --force -- true" "tune same.ptx -e nonsense -- true" \
        "tune same.ptx -o missing/x -- true" "tune same.ptx -o - --json -- true" \
        "bench same.ptx --no-ptxas -- true" "capture -- true" "tune --launch 2 -- true" \
        "tune --arch sm_80 -- true" "run -- true" "run same.ptx -- true" "run -e nounroll"; do
        # shellcheck disable=SC2086 # a list of words
        run -2 ptxlive $call
    done
}

@test "bench times each input, and calls noise no difference" {
    use_mock_gpu
    variant same
    variant slow
    ptxlive bench same.ptx slow.ptx --launch 2 --json -- program other:32 k:64 k:128 k:256 >out.json 2>said
    holds out.json '.command == "bench" and .device == "Mock GPU" and .kernel == "k" and .runs == 2'
    holds out.json '.launch.block == [128, 1, 1] and .launches == 3 and .largest_block == 256 and .other_launches == []'
    holds out.json '[.variants[] | [.name, .change]] == [["original", "none"], ["same.ptx", "none"], ["slow.ptx", "slower"]]'
    holds out.json 'all(.variants[]; .identical and .low <= .microseconds and .microseconds <= .high)'
    holds out.json '.variants[2].speedup > 0.66 and .variants[2].speedup < 0.69'
    contains "$(head -n 1 said)" "will be run more than once"
    same "$(tail -n +2 said | paste -sd ,)" "the program starts,the program ends,the program starts,the program ends"
}

@test "a wrong, faulting, hanging or unfit variant costs no other result" {
    use_mock_gpu
    for name in wrong faults slow hangs; do variant $name; done
    sed 's/entry k/entry j/' slow.ptx >other.ptx
    run -1 --separate-stderr ptxlive bench {wrong,faults,slow,hangs,other}.ptx -k k --timeout 1 --json -- program k:64
    echo "$output" >out.json
    holds out.json '[.variants[].status] == ["ok", "ok", "faulted", "ok", "timed-out", "refused"]'
    holds out.json '[.variants[].identical] == [true, false, null, true, null, null] and .restarts == 2'
    holds out.json '.variants[2].microseconds == null and .variants[3].change == "slower"'
    contains "$stderr" "wrong.ptx: error: it gives other results than the program's kernel"
    contains "$stderr" "so the program is started again"
    same "$(grep -c 'program starts' <<<"$stderr") $(grep -c 'program ends' <<<"$stderr")" "4 2"
    run -1 ptxlive bench wrong.ptx faults.ptx -- program k:64
    grep -E '^wrong.ptx .* none +[0-9]+  DIFFER$' <<<"$output"
    contains "$output" "the program was run 3 times"
}

@test "a kernel that differs from itself needs a tolerance that covers it" {
    use_mock_gpu
    kernel same.ptx <<<'red.global.add.f32 [%rd1], 0f3F800000;'
    variant wrong
    run -1 ptxlive bench same.ptx -- program noisy=1 k:64
    contains "$output" "differs from itself"
    contains "$output" "as in --tolerance"
    same "$(grep -c 'program ends' <<<"$output")" 2
    run -1 ptxlive bench same.ptx --tolerance 1e-9 -- program noisy=1 k:64
    contains "$output" "by more than the tolerance"
    run -1 ptxlive bench same.ptx wrong.ptx --tolerance 1e-3 -- program noisy=1 k:64
    grep -E '^same.ptx .* within [0-9.]+e-0[4-8]$' <<<"$output"
    grep -E '^wrong.ptx .* DIFFER$' <<<"$output"
}

@test "a launch that never comes, or cannot be replayed, is named" {
    use_mock_gpu
    variant same
    run -1 ptxlive bench same.ptx -k k -- program _Z1kPf:32 j:32 exit:7
    contains "$output" "ended with exit code 7, and never launched that kernel"
    contains "$output" "it launches k(float*), which the PTX does not have: the parameters do not match"
    contains "$output" "it launches j"
    run -1 ptxlive bench same.ptx --launch 3 -- program k:32 k:32
    contains "$output" "launched k 2 times"
    run -1 ptxlive bench same.ptx -- true
    contains "$output" "never used CUDA"
    run -1 ptxlive bench same.ptx -- ./missing
    contains "$output" "no such program"
    run -1 ptxlive bench same.ptx -k j -- program k:32
    run -1 ptxlive bench same.ptx -- sh -c 'if mkdir ran 2>/dev/null; then program k:32; else program j:32; fi'
    contains "$output" "launch 1 of k cannot be replayed: it did not come again in the next run"
    kernel linked.ptx <<<'call elsewhere;'
    sed -i '3a .extern .func elsewhere();' linked.ptx
    run -1 ptxlive bench same.ptx linked.ptx -- program k:32
    contains "$output" "cannot be replayed: it calls a function of another module"
    kernel surface.ptx <<<'sust.b.1d.b32.trap [%rd1, {%r1}], {%r1};'
    run -1 ptxlive bench surface.ptx -- program k:32
    contains "$output" "writes to a surface, which cannot be restored (surface.ptx:14)"
    MOCK_OTHER_PROFILER=1 run -3 ptxlive bench same.ptx -- program k:32
    contains "$output" "it serves one profiler at a time"
}

@test "every run gets the same standard input, and what it does not read is left" {
    use_mock_gpu
    variant same
    seq 3000 >numbers
    # shellcheck disable=SC2016 # for the inner shell
    local summing=(sh -c 'cksum >>sums; exec program k:32') one=(sh -c 'read -r line; echo "$line" >>lines; exec program k:32')
    ptxlive bench same.ptx -- "${summing[@]}" <numbers &>/dev/null
    seq 3000 | ptxlive bench same.ptx -- "${summing[@]}" &>/dev/null
    same "$(uniq -c sums | tr -s ' ')" " 4 $(cksum <numbers)"
    seq 3 | { ptxlive bench same.ptx -- "${one[@]}" &>/dev/null && cat >rest; }
    same "$(cat lines rest | paste -sd ' ')" "1 1 2 3"
}

# bats test_tags=slow
@test "tune finds the fast steps, and its block bound covers all launches" {
    use_mock_gpu
    tunable k
    ptxlive tune k.ptx -o k.steps --budget 300 --json -- program load:k.fatbin k:512 us=5 k:1024 >out.json 2>said
    holds out.json '.command == "tune" and .variants[0].name == "original" and .launch.block[0] == 512'
    holds out.json '.best.steps == ["block 1024", "local to shared"] and .best.speedup > 1.9'
    holds out.json '.best.in_source | .[0] == "__launch_bounds__(1024)" and (.[1] | test("__shared__"))'
    holds out.json 'any(.search.trials[]; .checked and .steps == ["block 1024", "local to shared"]) and any(.search.trials[]; .checked | not)'
    holds out.json '.variants - [.best] != .variants'
    holds out.json '.best_of_flags.change == "none" and .search.duplicates > 0'
    holds out.json '.program_run | .verdict == "kept" and (.kernel_time.speedup - 2 | fabs) < 0.03'
    valid out.json
    contains "$(<said)" "the best so far is"
    same "$(grep -v '^#' k.steps)" $'kernel k\nblock 1024\nlocal to shared'
    ptxlive rewrite k.ptx -f k.steps
    ptxlive build -f k.steps nvcc -arch=sm_90 -c k.cu
}

# bats test_tags=slow
@test "tune keeps the original when nothing is surely faster" {
    use_mock_gpu
    variant same
    run -0 ptxlive tune same.ptx -o k.steps --budget 2 -e 'assume no-alias' -- program k:1024
    contains "$output" "Keep the original"
    contains "$output" "its 4 blocks leave most of the GPU's 132 SMs idle"
    same "$(grep -vc '^#' k.steps)" 0
    tunable k
    ptxlive build -f k.steps nvcc -arch=sm_90 -c k.cu
}

# fast_steps PROGRAM-WORD... tunes k with the steps that the simulator rewards, and no time for others.
fast_steps() {
    ptxlive tune k.ptx -k k -e 'block 128' -e 'local to shared' -o k.steps --budget 0.01 --json -- program "$@" >out.json 2>said
}

# bats test_tags=slow
@test "steps that lose in the launches which take the time, or in the program's own run, are not written" {
    use_mock_gpu
    tunable k
    fast_steps load:k.fatbin us=400 k:128 grid=999 us=100 shared=4 times=200 k:128
    holds out.json '.launch.number == 2 and .best.name == "original" and .program_run == null'
    fast_steps load:k.fatbin us=900 k:128 grid=999 us=100 shared=4 times=6 k:128
    holds out.json '.launch.number == 1 and .variants[1].change == "faster" and .best.name == "original"'
    holds out.json '.other_launches[0].variants[1].change == "slower"'
    fast_steps load:k.fatbin outside=3 times=9 k:128
    holds out.json '.variants[1].change == "faster" and .best.name == "original"'
    holds out.json '.program_run | .verdict == "dropped" and (.kernel_time.speedup - 1 / 3 | fabs) < 0.01'
    same "$(grep -vc '^#' k.steps)" 0
    fast_steps load:k.fatbin mishap=faults k:128 results
    holds out.json '.program_run | .verdict == "dropped" and (.reason | test("ended with exit code 1"))'
    same "$(grep -vc '^#' k.steps)" 0
}

# bats test_tags=slow
@test "the program's own run also judges an input that the program does not carry" {
    use_mock_gpu
    tunable k
    ptxas -arch=sm_90 k.ptx -o k.cubin
    fast_steps load:k.cubin outside=3 k:128
    holds out.json '.program_run.verdict == "dropped"'
    fast_steps load:k.cubin k:128
    holds out.json '.program_run.verdict == "kept"'
    MOCK_IGNORES_WRITES=1 fast_steps load:k.cubin k:128
    holds out.json '.program_run | .verdict == "not-run" and (.reason | test("arguments"))'
    grep -x 'local to shared' k.steps
}

@test "tune stops at PTX that is not the program's, and at given steps that do not fit" {
    use_mock_gpu
    variant wrong
    variant same
    run -1 ptxlive tune wrong.ptx -o k.steps -- program k:64
    contains "$output" "wrong.ptx gives other results than the program's kernel"
    run -1 ptxlive tune same.ptx -o k.steps -e 'local to registers' -- program k:64
    contains "$output" "is refused"
    run -1 ptxlive tune same.ptx -o k.steps -e 'block 64' --budget 0.1 -- program k:64 k:128
    contains "$output" "the program launches blocks of 128 threads"
    [[ ! -e k.steps ]]
}
