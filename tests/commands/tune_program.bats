#!/usr/bin/env bats
# `tune` with no input, on the simulated GPU.
load helpers
load mock

# With these given, the result does not depend on how far a search gets.
FAST=(-e 'block 128' -e 'local to shared')

# tuned [OPTION]... -- PROGRAM-WORD... leaves out.json and app.steps.
tuned() {
    local options=()
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    ptxlive tune -o app.steps --json "${options[@]}" -- program "${@:2}" >out.json 2>said
    valid out.json
}

# bats test_tags=slow
@test "the two lines make a program faster by its own clock, with the same results" {
    use_mock_gpu
    tunable k j slower
    kernel bare.ptx <<<'st.global.u32 [%rd1], %r1;'
    sed -i 's/entry k/entry bare/' bare.ptx
    ptxas -arch=sm_90 bare.ptx -o bare.cubin
    local words=(load:bare.cubin us=250 bare:32 by=wrapper load:k.fatbin us=100 times=4 k:128
        stream=own times=1 capture j:64 end graph:3 outside=3 times=2 slower:64
        us=2 times=20 brief:32 times=1 tiny:32 results)
    tuned --budget 9 "${FAST[@]}" -- "${words[@]}"
    holds out.json '[.kernels[] | [.name, .launches, .outcome]] == [["k", 4, "faster"], ["j", 3, "faster"],
        ["bare", 1, "no-ptx"], ["slower", 2, "no-gain"], ["brief", 20, "no-gain"], ["tiny", 1, "not-tuned"]]'
    holds out.json '(.kernels[0].share - 400 / 1192 | fabs) < 0.01 and (.kernels[0].speedup - 2 | fabs) < 0.03'
    holds out.json '(.gpu_time.speedup - 1192 / 842 | fabs) < 0.02 and .kernels[1].tuning.launch.in_graph'
    holds out.json '(.kernels[3].reason | test("not faster over all its launches")) and (.kernels[4].reason | test("merging"))'
    same "$(grep -v '^#' app.steps | paste -sd ,)" "kernel k,block 128,local to shared,kernel j,block 128,local to shared"
    agree "$(ptxlive run -f app.steps -- program "${words[@]}" 2>/dev/null)" "$(program "${words[@]}")"
    agree "$(grep counted said | sort -u)" "$(program "${words[@]}" | grep counted | sort)"
    run -0 ptxlive run -f app.steps -- program "${words[@]}" clock
    grep -E '^kernels took 84[0-9] us' <<<"$output"
}

# bats test_tags=slow
@test "kernels of one name get a section each" {
    use_mock_gpu
    ADD=2 tunable k && mv k.ptx two.ptx
    tunable k
    local words=(load:k.ptx times=2 k:128 load:two.ptx us=70 k:64)
    tuned --budget 6 "${FAST[@]}" -- "${words[@]}" load:k.ptx
    holds out.json '[.kernels[] | [.name, .outcome]] == [["k", "faster"], ["k", "faster"]]'
    same "$(grep '^kernel' app.steps)" "$(jq -r '.kernels[] | "kernel k ptx \(.ptx_hash)"' out.json | uniq)"
    same "$(ptxlive run -f app.steps -- program trace "${words[@]}" 2>/dev/null | grep -c '^ran.* [1-9][0-9]* shared')" 4
}

# bats test_tags=slow
@test "a kernel that cannot be tuned is named with its reason, and costs no other its result" {
    use_mock_gpu
    tunable k j
    run -0 ptxlive tune -o app.steps --budget 6 "${FAST[@]}" -- \
        program load:k.fatbin k:128 us=300 noisy=1 j:64 noisy=0 us=50 nodes alloc hidden:32 end graph:1 sync
    grep -E '^k +1 +10[01] us +22% +(1.99|2.0.)x$' <<<"$output"
    grep -E '^j +1 .* 67% +not tuned$' <<<"$output"
    contains "$output" "j: the program's own kernel differs from itself"
    contains "$output" "All kernels together: 45"
    same "$(grep -c '^kernel' app.steps)" 1
}

# bats test_tags=slow
@test "-k and the budget choose the kernels, and a script with no steps is still one" {
    use_mock_gpu
    tunable k j
    tuned -k j --budget 0.1 -- load:k.fatbin shared=1 us=90000 k:128 us=100 j:64
    holds out.json '[.kernels[] | [.outcome, .tuning != null]] == [["not-tuned", false], ["no-gain", true]]'
    holds out.json '.gpu_time.after == null and .runs == 2'
    ptxlive run -f app.steps -- program load:k.fatbin k:128
    tuned --budget 0.1 -- load:k.fatbin shared=1 us=900 k:128 us=100 j:64
    holds out.json '.kernels[1].reason | test("budget")'
}

# bats test_tags=slow
@test "a kernel with variables gets a block bound, and a larger block still sees them" {
    use_mock_gpu
    ADD=1234 tunable k
    sed -i -e 's/1234/mock_step/' -e '1i __device__ int mock_step = 1;' k.cu
    nvcc -arch=sm_90 -fatbin k.cu
    local words=(load:k.fatbin put:mock_step:5 k:128 results)
    tuned --budget 300 -- "${words[@]}"
    holds out.json '.kernels[0].tuning | all(.variants[]; .identical)'
    contains "$(<app.steps)" "block 128"
    words+=(k:512 results)
    agree "$(ptxlive run -f app.steps -- program "${words[@]}" 2>/dev/null)" "$(program "${words[@]}")"
}

# bats test_tags=slow
@test "kernels of one name in two fat binaries are told apart, and a bound covers those of one PTX" {
    use_mock_gpu
    ADD=2 tunable k && mv k.fatbin other.fatbin
    tunable k j && mv k.fatbin twin.fatbin
    tunable k
    tuned --budget 0.1 -e 'block 256' -e 'local to shared' -- \
        load:other.fatbin us=20 k:512 load:twin.fatbin k:256 load:k.fatbin us=1000 k:128 sync
    holds out.json '[.kernels[].launches] == [1, 1, 1] and .kernels[0].outcome == "faster"'
    holds out.json '.kernels[0].tuning.largest_block == 256 and .kernels[0].ptx_hash != null'
}

# bats test_tags=slow
@test "a script names a kernel in an anonymous namespace so that it matches in another folder" {
    use_mock_gpu
    tunable k
    mkdir moved
    sed -e '1s/extern "C"/namespace {/' -e '$a } void launch() { k<<<1, 1>>>(0, 0, 0); }' k.cu | tee hidden.cu >moved/hidden.cu
    nvcc -arch=sm_90 -fatbin hidden.cu
    tuned --budget 0.1 "${FAST[@]}" -- load:hidden.fatbin "$(cuobjdump -ptx hidden.fatbin | sed -n 's/.*\.entry \(.*\)(/\1/p'):128" sync
    same "$(grep '^kernel' app.steps)" 'kernel _ZN*1kEPiPKii'
    run -0 env -C moved "$PTXLIVE" build -f ../app.steps nvcc -arch=sm_90 -c hidden.cu
    contains "$output" "applied \`local to shared\`"
}

@test "where the time is spread thin, the first kernels are still looked at" {
    use_mock_gpu
    { printf '.version 8.7\n.target sm_90\n.address_size 64\n' &&
        printf '.visible .entry m%d(.param .u64 a, .param .u64 b, .param .u32 n) { ret; }\n' {1..120}; } >many.ptx
    ptxas -arch=sm_90 many.ptx -o many.cubin
    run -0 ptxlive tune -- program load:many.cubin m{1..120}:32 sync
    same "$(grep -c ' no PTX$' <<<"$output")" 5
    contains "$output" "-k chooses among the others"
    contains "$output" "No kernel was searched"
}

@test "a program with nothing to tune is an error, and writes no script" {
    use_mock_gpu
    run -1 ptxlive tune -o app.steps -- true
    contains "$output" "there is nothing to tune: the program ended with exit code 0, and never used CUDA"
    run -1 ptxlive tune -o app.steps -- program exit:3
    contains "$output" "ended with exit code 3, and launched no kernel"
    run -1 ptxlive tune -o app.steps -k nothing -- program k:32 sync
    contains "$output" "nothing"
    run -1 ptxlive tune -o app.steps -- sh -c 'mkdir ran && exec program k:32 sync'
    contains "$output" "no kernel was searched, as the program ended with exit code 1 when it was run again"
    [[ ! -e app.steps ]]
}
