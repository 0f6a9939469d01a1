#!/usr/bin/env bats
# Launches that `run` and the replay send to another kernel of the same module: the coarse one, or a
# copy of the original. On the simulated GPU, whose trace shows a coarse launch as GRID/COUNT.
# shellcheck disable=SC2016,SC2154 # the dollars are the names'; run sets stderr
load helpers
load mock

# entry NAME [MORE-PARAMETERS] [DIRECTIVE] wraps standard input in a kernel.
entry() {
    cat <<PTX
.visible .entry $1(.param .u64 a, .param .u64 b, .param .u32 n${2:-}) ${3:-}
{
    .reg .b32 %r<9>;
    .reg .f32 %f<9>;
    .reg .b64 %rd<9>;
    ld.param.u64 %rd1, [a];
    mov.u32 %r2, %ctaid.x;
    mad.wide.u32 %rd1, %r2, 4, %rd1;
$(cat)
    st.global.u32 [%rd1], %r2;
    ret;
}
PTX
}

# module STEM makes STEM.ptx of standard input, and a fat binary.
module() {
    { printf '.version 8.7\n.target sm_90\n.address_size 64\n' && cat; } >"$1.ptx"
    ptxas -arch=sm_90 "$1.ptx" -o "$1.cubin"
    fatbinary -64 --create="$1.fatbin" "--image3=kind=elf,sm=90,file=$1.cubin" "--image3=kind=ptx,sm=90,file=$1.ptx"
}

# coarse [AXIS] [DIRECTIVE] makes m.fatbin, and c.ptx with a coarse kernel. The simulator runs no code.
coarse() {
    entry k </dev/null | module m
    { cat m.ptx && entry 'k$coarse' ", .param .u32 \$blocks_${1:-x}_by_4" "${2:-}" </dev/null; } >c.ptx
    PLAN=(--ptx c.ptx)
}

# ran PROGRAM-WORD... prints each launch under PLAN. The output goes to `out`, the messages to `said`.
ran() {
    ptxlive run "${PLAN[@]}" -- program trace "$@" >out 2>said || cat out said
    awk '$1 == "ran" { print $2 $3 }' out | paste -sd ' '
}

@test "a coarse kernel gets the smaller grid and the count, however it is launched" {
    use_mock_gpu
    coarse
    for words in by=data by=wrapper "by=library handle=function" call=packed call=ex stream=per-thread; do
        # shellcheck disable=SC2086 # a list of words
        same "$words: $(ran $words load:m.fatbin grid=1001 k:64 grid=2000 k:64 results)" \
            "$words: k\$coarse:251/1001 k\$coarse:500/2000"
        contains "$(<out)" "k counted 2"
    done
    same "$(<said)" $'ptxlive: note: replaced k: c.ptx\nptxlive: note: k ran coarsened, first as 251 x 64 for 1001 x 64'
    same "$(ran load:m.fatbin grid=1001 capture k:64 call=packed k:64 end graph:1)" 'k$coarse:251/1001 k$coarse:251/1001'
    same "$(ran load:m.fatbin grid=1001 nodes k:64 end graph:1 grid=8 set:k:64 graph:1 grid=803 set:k:64 graph:1)" \
        'k$coarse:251/1001 k:8 k$coarse:201/803'
    same "$(ran by=wrapper load:m.fatbin grid=600 allow:k:100000 dynamic=100000 k:64 reset k:64)" \
        'k$coarse:150/600 k$coarse:150/600'
    coarse y
    same "$(ran load:m.fatbin grid=50 rows=13 k:64 call=ex k:64)" 'k$coarse:50x4/13 k$coarse:50x4/13'
    run -1 ptxlive run "${PLAN[@]}" -- program load:m.fatbin grid=50 rows=70000 k:64
    contains "$output" "cuLaunchKernel failed"
}

@test "a launch that the coarse kernel cannot serve gets the other, and the summary says why" {
    use_mock_gpu
    coarse x '.maxntid 64'
    same "$(ran load:m.fatbin grid=524 k:64 grid=525 k:64)" 'k:524 k$coarse:132/525'
    contains "$(<said)" "k ran without coarsening, first for 524 x 64: some multiprocessors would get no block"
    same "$(ran load:m.fatbin grid=600 k:128)" k:600
    contains "$(<said)" "does not fit the coarse kernel"
    same "$(ran load:m.fatbin grid=600 call=cooperative k:64)" k:600
    contains "$(<said)" "it is cooperative"
    same "$(ran load:m.fatbin grid=600 nodes k:64 end graph:1 cooperate graph:1 again:700 graph:1 set:k:64 graph:1 results)" \
        'k$coarse:150/600 k:600 k:700 k:600'
    contains "$(<out)" "k counted 4"
    sed -i '/coarse/s/u64 b/u32 b/' c.ptx
    same "$(ran load:m.fatbin grid=600 k:64)" k:600
    contains "$(<said)" "parameters are not the program's"
}

@test "launches after the first coarse one are each served on their own merits" {
    use_mock_gpu
    coarse x '.maxntid 64'
    for call in plain ex; do
        same "$(ran load:m.fatbin call=$call grid=600 k:64 k:128 grid=8 k:64 grid=601 k:32 call=packed k:64 \
            call=cooperative k:64 results)" 'k$coarse:150/600 k:600 k:8 k$coarse:151/601 k$coarse:151/601 k:601'
        contains "$(<out)" "k counted 6"
    done
    run -1 ptxlive run "${PLAN[@]}" -- program load:m.fatbin grid=600 k:64 rows=70000 k:64
    contains "$output" "cuLaunchKernel failed"
}

@test "a node is read back as the program gave it, and can be set again" {
    use_mock_gpu
    coarse
    local way words=(load:m.fatbin grid=1001 capture k:64 end graph:1 again:2001 graph:1 again:9 graph:1 again:1001 graph:1 results)
    for way in by=data by=wrapper "by=library handle=function"; do
        # shellcheck disable=SC2086 # a list of words
        same "$(ran $way "${words[@]}")" 'k$coarse:251/1001 k$coarse:501/2001 k$coarse:3/9 k$coarse:251/1001'
        # shellcheck disable=SC2086
        agree "$(grep -v ^ran out)" "$(program $way "${words[@]}")"
    done
    same "$(ran load:m.fatbin nodes k:64 end again:1001 graph:1)" k:1001
    coarse x '.maxntid 64'
    same "$(ran load:m.fatbin grid=1001 capture k:64 end graph:1 again:2001:128 graph:1 results)" 'k$coarse:251/1001 k:2001'
    contains "$(<out)" "k counted 2"
    run ! ptxlive run "${PLAN[@]}" -- program load:m.fatbin find:k nodes 'k$coarse:64' end graph:1
    contains "$output" "it has read a coarsened graph node back in a way that cannot be followed"
    PLAN=(-e 'block 64')
    same "$(ran load:m.fatbin capture k:64 end again:4:128 graph:1 again:4:64 graph:1 results)" 'k:4 k:4'
    contains "$(<out)" "k counted 2"
    PLAN=(-e 'block 32') # The original then comes from a second module.
    for way in by=data by=wrapper; do
        same "$(ran $way "${words[@]}")" 'k:1001 k:2001 k:9 k:1001'
        agree "$(grep -v ^ran out)" "$(program $way "${words[@]}")"
    done
}

@test "a driver that takes only some of the changes gets none of them" {
    use_mock_gpu
    coarse
    for argument in f gridDimX gridDimY kernelParams extra config; do
        MOCK_IGNORES=$argument ran load:m.fatbin grid=1001 "call=$([[ $argument == config ]] && echo ex || echo plain)" k:64 results >launches
        same "$argument: $(<launches)" "$argument: k\$coarse:1/0 k:1001"
        contains "$(<out)" "k counted 1"
        contains "$(<said)" "this driver does not take a changed launch"
    done
}

@test "the program lists only its own kernels" {
    use_mock_gpu
    { echo '.global .u32 v;' && entry k <<<'ld.global.u32 %r2, [v];' && entry j </dev/null; } | module m
    { cat m.ptx && entry 'k$coarse' ', .param .u32 $blocks_x_by_4' </dev/null; } >c.ptx
    PLAN=(--ptx c.ptx -e 'kernel j' -e 'block 64')
    for way in data library; do
        same "$(ran by=$way load:m.fatbin list:9 j:128)" 'j$original:4'
        agree "$(grep -v ^ran out | sort)" "$(program by=$way load:m.fatbin list:9 | sort)"
        ran by=$way load:m.fatbin list:2
        agree "$(sort out)" "$(program by=$way load:m.fatbin list:2 | sort)"
    done
    same "$(ran by=library load:m.fatbin around:k list:9 j:128)" 'j$original:4'
    contains "$(<out)" "it has 2 kernels"
}

@test "a kernel's PTX is found however the program got its handle" {
    use_mock_gpu
    entry k </dev/null | module m
    for words in "by=library load:m.fatbin around:k" {by=data,by=library}" load:m.fatbin handle=listed"; do
        # shellcheck disable=SC2086 # a list of words
        ptxlive capture -o saved -- program $words k:64
        grep -q "entry k" saved/*.ptx
        rm -r saved
    done
}

# bats test_tags=slow
@test "bench times the coarse kernel where run would launch it" {
    use_mock_gpu
    coarse
    for words in "call=plain k:64" "call=packed k:64" "nodes k:64 end graph:1"; do
        # shellcheck disable=SC2086 # a list of words
        ptxlive bench c.ptx --json -- program load:m.fatbin grid=1001 $words >out.json
        holds out.json '.variants[1] | .identical and .speedup > 1.8'
    done
    run -0 --separate-stderr ptxlive bench c.ptx --json -- program load:m.fatbin k:64
    holds <(echo "$output") '.variants[1].speedup < 1.1'
    contains "$stderr" "launch 1 is timed without coarsening, as \`run\` would make it: some multiprocessors"
}

# bats test_tags=slow
@test "the last word counts the coarse kernel's time as its original's" {
    use_mock_gpu
    entry k </dev/null | module m
    ptxlive tune -o app.steps --budget 1 -e 'coarsen 4' --json -- program load:m.fatbin grid=1001 k:64 \
        capture k:64 end graph:1 nodes alloc k:64 end graph:2 >out.json
    holds out.json '(.kernels | length) == 1 and .kernels[0].outcome == "faster" and .kernels[0].speedup > 1.9'
    PLAN=(-f app.steps)
    contains "$(ran load:m.fatbin grid=1001 k:64)" 'k$coarse:251/1001'
    ptxlive rewrite m.ptx -e 'coarsen 4' -o c.ptx
    PLAN=(--ptx c.ptx)
    same "$(ran load:m.fatbin grid=1001 k:64)" 'k$coarse:251/1001'
}

# The program's image is PTX here, so the cache has what it was given in its place.
swapped_ptx() { grep -rlaF '$original' "$XDG_CACHE_HOME" | xargs strings -n 1; }

@test "in a module with variables, a launch that is not covered gets a copy of the original there" {
    use_mock_gpu
    { echo '.global .u32 mock_counter;' && entry k <<<'ld.global.u32 %r2, [mock_counter];'; } | module m
    PLAN=(-e 'block 64')
    for words in load:m.fatbin load:m.ptx "by=wrapper load:m.fatbin"; do
        # shellcheck disable=SC2086 # a list of words
        same "$(ran $words k:64 allow:k:100000 dynamic=100000 k:128 capture k:128 end again:5 graph:1 get:mock_counter)" \
            'k:4 k$original:4 k$original:5'
        contains "$(<out)" "the node has the program's k,"
        contains "$(<out)" "mock_counter is 3"
    done
    contains "$(<said)" "the original k ran where the new code does not fit, first for 4 x 128"
    PLAN=(-e 'kernel k' -e 'block 64' -e 'ptxas -O1')
    same "$(ran load:m.fatbin k:64 k:128)" 'k:4 k$original:4'
}

@test "the copy calls the callees as they were, and shares the variables that functions declare" {
    use_mock_gpu
    {
        echo '.global .u32 own; .global .b8 $gone[4]; .global .b8 $str[2] = {65, 0};'
        echo '.func (.reg .b32 out) same { .global .u32 once; atom.global.add.u32 out, [once], 1; ret; }'
        echo '.func (.reg .b32 out) leaf { .global .u32 calls, own; atom.global.add.u32 out, [calls], 7;'
        echo '    red.global.add.u32 [own], out; ret; }'
        echo '.func (.reg .b32 out) middle { call (out), leaf; ret; }'
        echo '.func (.reg .b32 out) letter { ld.global.u8 out, [$str]; ret; }'
        entry k <<<'.global .u32 mine; call (%r2), middle; call (%r3), same; call (%r5), letter; ld.global.u8 %r4, [$gone];
            atom.global.add.u32 %r2, [mine], %r3;'
    } | module m
    sed 's/, 7;/, 8;/; s/{65/{66/; s/ [^;]*gone[^;]*;//; /entry/s/$/ .maxntid 64/' m.ptx >edited.ptx
    PLAN=(--ptx edited.ptx)
    same "$(ran load:m.ptx k:64 k:128)" 'k:4 k$original:4'
    swapped_ptx >new.txt
    same "$(grep -o 'call ([^;]*' new.txt | sed 's/.* //' | paste -sd ' ')" \
        'leaf middle same letter middle$original same letter$original leaf$original'
    same "$(grep -o '\.global \.u32 [^;]*' new.txt | sed 's/.*u32 //; s/[0-9]*$//' | paste -sd ';')" 'own;once;calls, own$;mine'
    same "$(grep -cE 'red.global.add.u32 \[own\$[0-9]+\]' new.txt)" 2
    contains "$(grep 'leaf$original.*atom' new.txt)" '[calls], 7;'
    same "$(grep -c gone new.txt)" 2
    contains "$(<new.txt)" '$str$original[2] = {65, 0}'
    contains "$(grep 'letter$original.*ld' new.txt)" '[$str$original]'
}

@test "with variables and no PTX of the original, an edit must keep every launch" {
    use_mock_gpu
    { echo '.global .u32 v;' && entry k <<<'ld.global.u32 %r2, [v];'; } | module m
    sed '/entry/s/$/ .maxntid 64/' m.ptx >edited.ptx
    run -1 ptxlive run --ptx edited.ptx -- program load:m.cubin k:128
    contains "$output" "k would no longer launch with blocks of more than 64 threads"
    contains "$output" "its module has variables, and there is no PTX of the original k"
}

@test "a copy that ptxas would give other bits is no fallback" {
    use_mock_gpu
    {
        echo '.global .u32 v;'
        entry k <<<'ld.global.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1]; mul.f32 %f5, %f1, %f2; sub.f32 %f6, %f5, %f3;
            mov.b32 %r2, %f6;'
    } | module m
    sed '/entry/s/$/ .maxntid 64/' m.ptx >edited.ptx
    mkdir tools
    printf '#!/bin/sh\ngrep -qsF \\$original -- "$@" && set -- "$@" --fmad=false\nexec "%s" "$@"\n' "$(command -v ptxas)" >tools/ptxas
    chmod +x tools/ptxas
    run -0 ptxlive run --ptx edited.ptx -- program load:m.fatbin
    run -1 ptxlive run --ptxas tools/ptxas --ptx edited.ptx -- program load:m.fatbin
    contains "$output" 'with a copy of the original in it, `sub.f32 %f6, %f5, %f3;` in k may give other last bits'
}

# bats test_tags=slow
@test "build refuses a file with a coarse kernel" {
    echo 'extern "C" __global__ void k(int *a, int *b, int n) { a[blockIdx.x] = n; }' >k.cu
    nvcc -arch=sm_90 -ptx k.cu
    entry 'k$coarse' ', .param .u32 $blocks_x_by_4' </dev/null >>k.ptx
    run -1 ptxlive build --ptx k.ptx nvcc -arch=sm_90 -cubin k.cu
    contains "$output" 'k$coarse needs a smaller grid, which only `ptxlive run` can give it'
}

# bats test_tags=slow
@test "linked code gets copies across its objects, unless a kernel launches the one that changed" {
    use_mock_gpu
    cat >a.cu <<'CUDA'
__device__ int grow(int *);
extern "C" __global__ void k(int *x, const int *, int) { *x = grow(x); }
extern "C" __global__ void child(int *x, const int *, int) { *x = 1; }
extern "C" __global__ void parent(void **x, const int *, int) { *x = (void *)child; }
int main() { k<<<1, 1>>>(0, 0, 0); child<<<1, 1>>>(0, 0, 0); parent<<<1, 1>>>(0, 0, 0); }
CUDA
    cat >b.cu <<'CUDA'
__device__ int calls;
__device__ int grow(int *x) {
    int v[COUNT], sum = calls++;
    for (int i = 0; i < COUNT; i++)
        v[i] = ((volatile int *)x)[i];
    for (int i = COUNT; i--;)
        ((volatile int *)x)[i] = sum += v[i];
    return sum;
}
CUDA
    nvcc -arch=sm_90 -rdc=true -DCOUNT=90 -ptx b.cu -o wide.ptx
    nvcc -arch=sm_90 -rdc=true -DCOUNT=1 -dlink --keep a.cu b.cu -o linked.o
    local image=load:linked.fatbin+a.fatbin+b.fatbin
    PLAN=(--ptx wide.ptx)
    same "$(ran $image k:128 k:1024)" 'k:4 k$original:4'
    run -1 ptxlive run -e 'kernel child' -e 'block 64' -- program $image
    contains "$output" "as another kernel may launch it"
}
