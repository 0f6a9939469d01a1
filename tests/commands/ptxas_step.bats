#!/usr/bin/env bats
# The step `ptxas OPTION`, in each command that takes steps.
# shellcheck disable=SC2016 # the backquotes are the messages'
load helpers
load arithmetic
load mock

# levels FILE... prints the -O that each cubin in them records, after its architecture.
levels() {
    strings "$@" | sed -n '/-arch sm_/ { s/.*-O \([0-9]\).*-arch \(sm_[0-9]*\).*/\2:\1/p; t; s/.*-arch \(sm_[0-9]*\).*/\1/p }' | paste -sd ' '
}

# Each adds a kernel to the module. At -O1, ptxas no longer unrolls their loops.
plain() { entry "$1" "add.u32 r, a, b;"; }
fused_when_unrolled() { entry "$1" "mov.b32 r, a;" "mul.f32 u, a, b;" "$(counted 4 'add.f32 r, r, u;')"; }
folded_when_unrolled() { entry "$1" "mov.b32 r, a;" "$(counted 4 'ex2.approx.ftz.f32 u, t;' 'add.rn.f32 r, r, u;')"; }

# It takes about 30 registers, and over 64 at -O1.
greedy() {
    local i statements=(".reg .b32 w<81>;" "mov.b32 r, a;")
    for i in {1..80}; do statements+=("ld.global.nc.u32 w$i, [q+$((i * 1024))];"); done
    for i in {1..80}; do statements+=("mad.lo.u32 r, r, r, w$i;"); done
    entry "$1" "${statements[@]}"
}

registers() { ptxas -v -arch=sm_90 "$@" -o /dev/null 2>&1 | sed -n 's/.*Used \([0-9]*\) reg.*/\1/p' | sort -n | tail -n 1; }

@test "any other option is malformed, and two of one kind are refused by name" {
    module m.ptx && plain k && plain j
    for option in -O3 -O0 -v -o1 --register-usage-level={11,05,-1,} --register-usage-level '"-O1 -v"' ''; do
        run -2 ptxlive rewrite m.ptx -e "ptxas $option"
        [[ $output == -e:1:[67]:\ error:\ expected\ -O1,* ]]
    done
    refused '`ptxas -O2` is refused: an earlier step gives its module `ptxas -O1`' m.ptx 'kernel k' 'ptxas -O1' 'kernel j' 'ptxas -O2'
    refused '`ptxas --register-usage-level=1`' m.ptx 'ptxas --register-usage-level='{1,10}
    applied m.ptx 'kernel k' 'ptxas -O1' 'kernel j' 'ptxas -O1' 'ptxas --register-usage-level=0'
    holds out.json '.after.modules[0].ptxas_options == ["-O1", "--register-usage-level=0"]'
    run -1 ptxlive rewrite m.ptx -Xptxas -g -e 'ptxas -O1'
    contains "$output" "built with -G"
}

@test "rewrite assembles only the kernel's module with the option, and says that PTX cannot carry it" {
    module one.ptx && plain k
    run -0 ptxlive rewrite one.ptx -Xptxas -O2 -e 'ptxas -O1' --cubin out.cubin -o out.ptx
    contains "$output" "give ptxas -O1, or nvcc -Xptxas -O1"
    contains "$output" "-O1 takes the place of the build's -O2"
    cmp one.ptx out.ptx
    ptxas -arch=sm_90 -O1 one.ptx -o own.cubin
    same "$(levels out.cubin own.cubin)" "sm_90:1 sm_90:1"
    module two.ptx && plain j
    cat one.ptx two.ptx >both.ptx
    applied both.ptx 'kernel j' 'ptxas -O2'
    holds out.json '[.before, .after | .modules[].ptxas_options] == [[], [], [], ["-O2"]]'
}

# bats test_tags=slow
@test "a neighbour's rounding is pinned, so that it holds with the option and without" {
    module m.ptx && plain k && fused_when_unrolled j
    [[ $(fusions m.ptx sm_90) == *j:\ 4* && $(fusions m.ptx sm_90 -O1) == *j:\ 0* ]]
    applied m.ptx 'kernel k' 'ptxas -O1'
    holds out.json '.pinned == 1'
    [[ $(fusions out.ptx sm_90) == *j:\ 4* && $(fusions out.ptx sm_90 -O1) == *j:\ 1* ]]
}

# bats test_tags=slow
@test "a neighbour that no pin mends refuses the option, unless it may change" {
    module m.ptx && plain k && folded_when_unrolled j
    refused 'ex2.approx.ftz.f32 u, t;` at line' m.ptx 'kernel k' 'ptxas -O1'
    refused ex2.approx m.ptx 'kernel k' 'assume any-fusion' 'ptxas -O1'
    applied m.ptx 'assume any-fusion' 'kernel k' 'ptxas -O1'
    applied m.ptx 'kernel j' 'assume any-fusion' 'kernel k' 'ptxas -O1'
    run -0 ptxlive rewrite m.ptx -k k -e 'ptxas -O1' --force
    contains "$output" "is forced"
    run -1 ptxlive rewrite m.ptx -k k -e 'ptxas -O1' --no-ptxas
    contains "$output" "it takes ptxas and nvdisasm"
}

@test "a neighbour keeps its largest block" {
    module m.ptx && plain k && greedy j
    (($(registers m.ptx) <= 64 && $(registers -O1 m.ptx) > 64))
    applied m.ptx 'kernel k' 'ptxas -O1'
    holds out.json '.held == ["j"]'
    (($(registers -O1 out.ptx) <= 64 && $(registers out.ptx) <= 64))
}

# bats test_tags=slow
@test "build gives the option to the ptxas runs of just that source" {
    tunable k && tunable j
    local steps=(-e 'kernel k' -e 'ptxas -O1')
    local targets=(-gencode 'arch=compute_80,code=[sm_80,sm_86]' -gencode 'arch=compute_90,code=compute_90')
    run -0 ptxlive build "${steps[@]}" nvcc "${targets[@]}" -Xptxas --opt-level,2,-Werror --threads 2 -c k.cu j.cu
    same "$(levels k.o) / $(levels j.o)" "sm_80:1 sm_86:1 / sm_80:2 sm_86:2"
    contains "$output" 'sm_90: `ptxas -O1` is left out'
    mkdir a b && cp k.cu a/x.cu && cp j.cu b/x.cu
    ptxlive build "${steps[@]}" nvcc -arch=sm_90 -rdc=true --no-compress -lib a/x.cu b/x.cu -o both.a
    same "$(levels both.a)" "sm_90:1 sm_90"
    for way in -ptx '-c -arch=compute_90' '-c -G -arch=sm_90'; do
        # shellcheck disable=SC2086 # a list of words
        run -1 ptxlive build "${steps[@]}" nvcc $way k.cu -o out
        contains "$output" '`ptxas -O1` is refused'
        [[ ! -e out ]]
    done
}

# took OPTION... -- PROGRAM-WORD... prints the kernels' microseconds under `run`, to the nearest ten.
took() {
    local options=()
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    ptxlive run "${options[@]}" -- program "${@:2}" clock 2>said | awk '/^kernels took/ { print 10 * int($3 / 10 + 0.5) }'
}

# bats test_tags=slow
@test "run swaps the whole module and says so, and the first of two options stays" {
    use_mock_gpu
    tunable k j i
    same "$(took -e 'kernel k' -e 'ptxas -O1' -- load:k.fatbin O1=0.5 k:128 j:1024)" 100
    same "$(<said)" "ptxlive: note: replaced k: ptxas -O1
ptxlive: note: replaced i, j: assembled again with its module, for ptxas -O1"
    same "$(took -e 'kernel k' -e 'ptxas -O1' -e 'kernel j' -e 'ptxas -O2' -- load:k.fatbin O1=0.5 j:128)" 50
    contains "$(<said)" '`ptxas -O2` is refused: an earlier step gives its module `ptxas -O1`'
    # j is new in its small blocks, and the original in its large one.
    same "$(took -e 'kernel k' -e 'ptxas -O1' -e 'kernel j' -e 'block 64' -- load:k.fatbin O1=0.3 j:64 j:128)" 130
    contains "$(<said)" 'replaced j: block 64; its module has ptxas -O1'
}

# bats test_tags=slow
@test "under run, a neighbour's largest block and its figures stay, and so do linked modules" {
    use_mock_gpu
    module m.ptx && plain k && greedy j
    nvcc -arch=sm_90 -fatbin m.ptx
    agree "$(ptxlive run -k k -e 'ptxas -O1' -- program load:m.fatbin query:j:256 j:1024 2>said)" \
        "$(program load:m.fatbin query:j:256 j:1024)"
    contains "$(<said)" "held j to 64 registers"
    contains "$(<said)" "j: assembled again with its module"
    tunable k && tunable j
    nvcc -arch=sm_90 -rdc=true -dlink --keep k.cu j.cu -o linked.o
    run -0 ptxlive run -k k -e 'ptxas -O1' -- program load:linked.fatbin+k.fatbin+j.fatbin k:128 j:128
    same "$(grep replaced <<<"$output")" "ptxlive: note: replaced k: ptxas -O1"
}

# bats test_tags=slow
@test "the driver's compiler gets an option only where no rounding is open" {
    use_mock_gpu
    tunable k
    same "$(took -e 'ptxas -O1' -- load:k.ptx O1=0.5 k:128)" 50
    module m.ptx && plain k && entry j "mul.f32 t, a, b;" "add.f32 r, t, c;"
    run -1 ptxlive run -e 'kernel k' -e 'ptxas -O1' -- program load:m.ptx k:128
    contains "$output" "the driver compiles this PTX itself"
    run -0 ptxlive run -e 'assume any-fusion' -e 'kernel k' -e 'ptxas -O1' -- program load:m.ptx k:128
}

# tuned [OPTION]... -- PROGRAM-WORD... leaves out.json, and the script's steps in $script.
tuned() {
    local options=()
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    ptxlive tune -o app.steps --budget 600 --json "${options[@]}" -- program "${@:2}" >out.json 2>said
    valid out.json
    script=$(sed '/^#/d' app.steps | paste -sd ,)
}

# simple NAME... writes m.ptx and m.fatbin, whose kernels leave a search little to try.
# -O1 and --register-usage-level=10 each give code that nothing else does.
simple() {
    local name
    for name in "$@"; do
        kernel "$name.ptx" '.maxntid 1024' <<<'mov.u32 %r2, %tid.x; mov.u32 %r3, 0;
first: mad.lo.u32 %r2, %r2, %r2, %r1; add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, %r1; @%p1 bra first;
add.u32 %r4, %r2, %r1; setp.eq.u32 %p2, %r4, 7; @%p2 bra over; xor.b32 %r2, %r2, %r4;
over: add.u32 %r5, %r2, %r1; rem.u32 %r6, %r5, %r1; div.u32 %r7, %r5, %r1; add.u32 %r2, %r6, %r7;
st.global.u32 [%rd1], %r2;'
        sed "s/entry k/entry $name/; $([[ $name == "$1" ]] || echo 1,3d)" "$name.ptx"
    done >m.ptx
    nvcc -arch=sm_90 -fatbin m.ptx
}

# bats test_tags=slow
@test "tune delivers an option that wins, also after given steps, and shows it for the build" {
    use_mock_gpu
    simple k
    tuned m.ptx -- load:m.fatbin O1=0.5 k:1024
    same "$script" "kernel k,ptxas -O1"
    holds out.json '.best.ptxas_flag == "-O1" and .best_of_flags.speedup > 1.9 and .program_run.verdict == "kept"'
    same "$(took -f app.steps -- load:m.fatbin O1=0.5 k:1024)" 50
    # The input is not the program's PTX, so it goes in as a file, and the option beside it.
    sed 's/%r3, 0;/%r3, 2;/' m.ptx >other.ptx
    run -0 ptxlive tune other.ptx -e 'limit registers 40' --budget 600 -- program load:m.fatbin O1=0.5 k:1024
    contains "$output" $'as fast with:\n  limit registers 40\n  ptxas -O1\nThe like in CUDA, which was not timed:\n  __maxnreg__(40) in place of __launch_bounds__\n  -Xptxas -O1 for its'
    contains "$output" "In the program's own run"
}

# bats test_tags=slow
@test "tune adds an option to the leading steps" {
    use_mock_gpu
    tunable k
    tuned -- load:k.fatbin O1=0.8 k:1024
    same "$script" "kernel k,block 1024,local to shared,ptxas -O1"
    holds out.json '.kernels[0] | (.speedup - 2.5 | fabs) < 0.05 and (.tuning.best_of_flags.speedup - 1.25 | fabs) < 0.03'
}

# bats test_tags=slow
@test "tune passes over an option that the kernel's module refuses" {
    use_mock_gpu
    simple k
    MODULE=m.ptx folded_when_unrolled j
    sed -i 's/^.version.*/.version 8.8/' m.ptx
    nvcc -arch=sm_90 -fatbin m.ptx
    tuned m.ptx -k k -- load:m.fatbin O1=0.5 k:1024
    same "$script" ""
    holds out.json '.best.name == "original" and (.best_of_flags.passed_over | test("whole module.*ex2.approx"))'
}

# bats test_tags=slow
@test "an option whose neighbours cannot be timed with it is passed over" {
    use_mock_gpu
    simple k
    kernel j.ptx <<<'ld.global.v2.f32 {%f1, %f2}, [%rd2]; mul.f32 %f3, %f1, %f2; add.f32 %f3, %f3, %f1;
st.global.f32 [%rd1], %f3;'
    sed '1,3d; s/entry k/entry j/' j.ptx >>m.ptx
    tuned m.ptx -k k -- load:m.ptx O1=0.5 k:1024 O1=3 j:128 sync
    holds out.json 'any(.variants[]; .passed_over // "" | test("the driver compiles")) and .best.name == "original"'
}

# bats test_tags=slow
@test "a module gets the option with which its kernels together are fastest, or none" {
    use_mock_gpu
    simple k j
    tuned -- load:m.fatbin O1=0.5 k:1024 O1=1.2 j:1024
    same "$script" "kernel k,ptxas -O1"
    holds out.json '.kernels[] | select(.name == "j") | (.module_options.kernel_time.speedup - 1 / 1.2 | fabs) < 0.02'
    tuned -k k -- load:m.fatbin O1=0.5 k:1024 O1=1.6 j:1024
    same "$script" ""
    holds out.json '.kernels[] | select(.name == "k") | .reason | test("kernels together are no faster")'
    tuned m.ptx -k k -- load:m.fatbin O1=0.5 k:1024 O1=1.6 j:1024
    same "$script" ""
}

# bats test_tags=slow
@test "of two kernels that want different options, the one whose option does more for both has it" {
    use_mock_gpu
    simple k j
    # k's promises more, but costs j more than that.
    tuned -e 'assume no-alias' -- load:m.fatbin us=200 O1=0.5 k:1024 us=100 O1=1.9 level10=0.6 j:1024
    same "$script" "kernel j,assume no-alias,ptxas --register-usage-level=10"
}

# bats test_tags=slow
@test "bench/tune sums up a list of programs, counts a failure as no gain, and keeps its results" {
    use_mock_gpu
    simple k j
    printf '\xef\xbb\xbf# some\r\nfast: program load:m.fatbin O1=0.5 k:1024\r\n\r\n' >list
    printf '%s\n' 'loser: program load:m.fatbin us=110 O1=1.1 j:1024 us=100 O1=0.5 k:1024' \
        'broken: program load:m.fatbin k:1024 exit:7' 'echo >>runs' >>list
    local call=("$ROOT/bench/tune" --programs list --budget 100 --limit 600 --results kept)
    PTXLIVE=$PTXLIVE run -0 "${call[@]}"
    grep -E '^fast +100\.. +(1.99|2.0.) +1.9. +ptxas -O1$' <<<"$output"
    grep -E '^loser +110\.. +0.91 +1.00 +its module gets -O1' <<<"$output"
    grep -E '^broken +- +1.00 +1.00 +failed: the program exits with 7$' <<<"$output"
    grep -E '^echo >>runs +- +1.00 +1.00 +failed: .*never used CUDA' <<<"$output"
    grep -E '^tune +1.16. +1.000 +1 +1 +0.9[01].$' <<<"$output"
    agree "$(PTXLIVE=$PTXLIVE "${call[@]}")" "$output"
    same "$(wc -l <runs)" 1
}
