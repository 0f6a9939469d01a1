#!/usr/bin/env bats
# Which code `run` builds for an image, and when it refuses. run.bats has what the program sees.
# shellcheck disable=SC2016 # the backquotes are the messages'
load helpers
load mock

# entry NAME [DIRECTIVE] wraps standard input in a kernel. What %r2 holds at its end is stored.
entry() {
    cat <<PTX
.visible .entry $1(.param .u64 a, .param .u64 b, .param .u32 n) ${2:-}
{
    .reg .b32 %r<9>;
    .reg .f32 %f<9>;
    .reg .b64 %rd<9>;
    ld.param.u64 %rd1, [a];
    ld.param.u32 %r2, [n];
    ld.global.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1];
$(cat)
    st.global.u32 [%rd1], %r2;
    ret;
}
PTX
}

# module STEM [PTXAS-OPTION]... makes STEM.ptx of standard input, with a cubin and a fat binary. Its
# variable `tag` is 1, and an edit that changes that shows which module the program got.
module() {
    { printf '.version 8.7\n.target sm_90\n.address_size 64\n.visible .global .u32 tag = 1;\n' && cat; } >"$1.ptx"
    ptxas -arch=sm_90 "${@:2}" "$1.ptx" -o "$1.cubin"
    pack "$1.fatbin" "$1.cubin" "$1.ptx"
}

# pack FATBIN FILE...
pack() {
    local file images=()
    for file in "${@:2}"; do
        images+=("--image3=kind=$([[ $file == *.ptx ]] && echo ptx || echo elf),sm=90,file=$file")
    done
    fatbinary -64 --create="$1" "${images[@]}"
}

# edit FROM TO [SED-SCRIPT]
edit() { sed -e 's/tag = 1/tag = 2/' -e "${3:-}" "$1" >"$2"; }

# tags OPTION... -- IMAGE... prints each image's tag. The messages go to `said`.
tags() {
    local options=() words=() image
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    for image in "${@:2}"; do words+=("load:$image" get:tag); done
    ptxlive run "${options[@]}" -- program "${words[@]}" 2>said | awk '/^tag/ { print $NF }' | paste -sd ' '
}

# configuration NAME FACTOR THREADS is an entry of Triton's cache.
configuration() {
    mkdir -p "triton/$1"
    entry k ".reqntid $3" <<<"mul.lo.u32 %r2, %r2, $2;" | module "triton/$1/k" -lineinfo
    echo "{\"hash\": \"$1\", \"num_warps\": $(($3 / 32)), \"shared\": 0}" >"triton/$1/k.json"
    export TRITON_CACHE_DIR=$PWD/triton
}

# bats test_tags=slow
@test "Inductor's kernels are found when its cache is warm, and no variable names that" {
    use_mock_gpu
    configuration HASH 3 64
    unset TRITON_CACHE_DIR
    mkdir -p inductor/triton inductor/other
    cp -r triton inductor/triton/0 && cp -r triton inductor/other/0
    local warm=(program by=file "load:$PWD/inductor/triton/0/HASH/k.cubin" times=5 k:64)
    run -0 ptxlive run -e 'kernel k' -e 'limit registers 32' -- "${warm[@]}"
    contains "$output" "replaced k: limit registers 32"
    ptxlive capture -o saved -- "${warm[@]}"
    grep -q mul.lo.u32 saved/k.ptx
    ptxlive tune --budget 1 --json -- "${warm[@]}" >out.json
    holds out.json '.kernels[0].tuning != null'
    rm -r "$XDG_CACHE_HOME"
    run -1 ptxlive run -e 'kernel k' -e 'limit registers 32' -- "${warm[@]/inductor\/triton/inductor/other}"
    contains "$output" "never matched"
}

# counted_ptxas [OPTION]... makes tools/ptxas, which adds the options and notes its calls in `calls`.
counted_ptxas() {
    mkdir -p tools
    printf '#!/bin/sh\necho >>"%s/calls"\nexec "%s" "$@" %s\n' "$PWD" "$(command -v ptxas)" "$*" >tools/ptxas
    chmod +x tools/ptxas
}

BOUND=(-e 'kernel k' -e 'block 64')

@test "one refusal spoils neither another kernel nor another module, and the rest is told why" {
    use_mock_gpu
    { entry k </dev/null && entry j </dev/null; } | module two
    entry bare </dev/null | module bare
    pack bare.fatbin bare.cubin
    run -1 ptxlive run -e 'kernel j' -e 'prefetch 2' "${BOUND[@]}" -e 'kernel bare' -e 'block 32' \
        -e 'kernel k ptx 0000000000000000' -e 'block 32' -- program load:two.fatbin load:bare.fatbin
    contains "$output" $'note: replaced k: block 64\n'
    contains "$output" 'no swap for j: the loaded PTX'
    contains "$output" '`kernel bare` never matched: bare has machine code but no PTX'
    contains "$output" "it was loaded with ptx $(ptxlive two.ptx -k k --json | jq -r '.modules[0].functions[0].ptx_hash')"
    run -0 ptxlive run -e 'block 64' -- program load:bare.fatbin load:two.fatbin
    same "$(grep -c replaced <<<"$output")" 2
    run -1 ptxlive run -e 'block 64' -k j -k none -- program load:two.fatbin
    same "$(grep -c replaced <<<"$output")" 1
    contains "$output" '`--kernel none` never matched'
    run -1 ptxlive run -e 'barrier before 12' -- program
    contains "$output" "its line numbers mean nothing"
}

@test "a module whose only variables are the compiler's gets no copy of the original" {
    use_mock_gpu
    { echo '.global .b8 $str[2] = {65, 0};' && entry k <<<'ld.global.u8 %r2, [$str];'; } | module m
    run -0 ptxlive run "${BOUND[@]}" -- program load:m.fatbin trace k:128
    contains "$output" 'ran k$original:'
    sed -i '/tag/d' m.ptx
    run -0 ptxlive run "${BOUND[@]}" -- program load:m.ptx trace k:128
    contains "$output" "ran k:"
    contains "$output" "the original k ran"
}

@test "an edited file replaces its module, with or without PTX there, unless it is stale" {
    use_mock_gpu
    entry k </dev/null | module m
    entry j </dev/null | module other
    pack bare.fatbin m.cubin
    edit m.ptx edited.ptx
    for image in m.fatbin m.ptx m.cubin bare.fatbin; do
        same "$image: $(tags --ptx edited.ptx -e 'kernel k' -e 'limit registers 32' -- other.fatbin $image)" "$image: 1 2"
        same "$(<said)" "ptxlive: note: replaced k: edited.ptx; limit registers 32"
    done
    sed 's/$/\r/' edited.ptx | iconv -t UTF-16 >wide.ptx
    same "$(tags --ptx wide.ptx -- m.ptx)" 2
    edit m.ptx parameter.ptx 's/u32 n)/u32 n, .param .u32 more)/'
    edit m.ptx variable.ptx 's/u32 tag/u64 tag/'
    for image in m.fatbin bare.fatbin; do
        same "$(tags --ptx parameter.ptx -- $image)" 1
        contains "$(<said)" "is stale: k has other parameters now"
        same "$(tags --ptx variable.ptx -- $image)" 1
        contains "$(<said)" "is stale: it lacks the variable tag of 4 bytes"
    done
    edit m.ptx broken.ptx 's/ret;/ret/'
    run -1 ptxlive run --ptx broken.ptx -- program
    contains "${lines[0]}" broken.ptx:
    [[ $output != *"the program starts"* ]]
}

@test "an edit replaces only the configuration that it was made from" {
    use_mock_gpu
    configuration a 3 128 && configuration b 5 128 && configuration c 3 256
    local all=(triton/{a,b,c}/k.cubin) before
    before=$(find triton -type f -exec cksum {} +)
    edit triton/b/k.ptx alone.ptx
    same "$(tags --ptx alone.ptx -- "${all[@]}")" "1 2 1"
    same "$(tags --ptx alone.ptx -- triton/a/k.cubin)" 1
    contains "$(<said)" "more like a configuration of the kernel that was not loaded"
    cp triton/b/k.ptx unedited.ptx
    run -1 ptxlive run --ptx unedited.ptx -- program load:triton/a/k.cubin

    edit triton/b/k.ptx unlike.ptx 's/%rd1/%rd2/; s/%r2/%r3/g'
    mv triton/b later
    same "$(tags --ptx unlike.ptx -- triton/a/k.cubin)" 1
    contains "$(<said)" "too unlike the PTX that was loaded"
    mv later triton/b

    cp -r triton/a copy
    edit triton/a/k.ptx copy/k.ptx 's/%r2, 3;/%r2, 7;/'
    cp copy/k.ptx tied.ptx
    same "$(tags --ptx tied.ptx -- "${all[@]}")" "1 1 1"
    contains "$(<said)" "as like one configuration of the kernel as another"
    same "$(tags --ptx copy/k.ptx -- "${all[@]}")" "2 1 1"
    rm copy/k.cubin
    same "$(tags --ptx copy/k.ptx -- "${all[@]}")" "2 1 1"
    same "$(find triton -type f -exec cksum {} +)" "$before"

    # The cache's own file, once it is edited, is no longer what steps alone start from.
    cp tied.ptx triton/a/k.ptx
    same "$(tags --ptx triton/a/k.ptx -- "${all[@]}")" "2 1 1"
    same "$(tags -e 'kernel k' -e 'limit registers 32' -- triton/a/k.cubin)" 1
    contains "$(<said)" "k was not built from $PWD/triton/a/k.ptx as that is now"
}

@test "a file that fits two modules of unknown origin replaces only one, and that is an error" {
    use_mock_gpu
    entry k <<<'mul.lo.u32 %r2, %r2, 3;' | module a
    entry k <<<'mul.lo.u32 %r2, %r2, 5;' | module b
    edit a.ptx edited.ptx
    same "$(tags --ptx edited.ptx -- a.cubin b.cubin a.cubin)" "2 1 2"
    contains "$(<said)" "error: no swap for edited.ptx: it fits a second module too"
}

# bats test_tags=slow
@test "where the unchanged PTX gives other code, each function's bits must be proved the same" {
    use_mock_gpu
    counted_ptxas -dlcm=cg
    # bystander BODY runs steps for k, beside a kernel j that another ptxas assembles otherwise.
    bystander() {
        { entry k </dev/null && entry j <<<"$1; mov.b32 %r2, %f8;"; } | module m
        ptxlive run --ptxas tools/ptxas "${BOUND[@]}" "${@:2}" -- program load:m.fatbin
    }
    local two='mul.f32 %f5, %f1, %f2; mul.f32 %f6, %f3, %f4; sub.f32 %f8, %f5, %f6'
    local one='mul.f32 %f5, %f1, %f2; sub.f32 %f8, %f5, %f3'
    run -0 bystander 'fma.rn.f32 %f5, %f1, %f2, %f3; ex2.approx.ftz.f32 %f8, %f5'
    run -0 bystander "$one"
    run -1 bystander "$two"
    contains "$output" 'the PTX of j does not assemble here to the code that ships, and `sub.f32 %f8, %f5, %f6;`'
    run -0 bystander "$two" --force
    contains "$output" "forced, though the PTX of j"
    run -0 bystander "$two" -e 'kernel j' -e 'assume any-fusion'
    run -1 bystander 'div.full.f32 %f8, %f1, %f2'
    counted_ptxas --fmad=false
    run -1 bystander "$one"
    contains "$output" '`sub.f32 %f8, %f5, %f3;` may give other last bits'

    LC_ALL=C sed -i 's/, V1[0-9]\./, V19./' m.cubin
    pack m.fatbin m.cubin m.ptx
    run -1 ptxlive run --ptxas tools/ptxas "${BOUND[@]}" -- program load:m.fatbin
    [[ $output =~ ptxas\ 19\.[0-9.]+\ built\ it,\ and\ this\ is ]]

    # That ptxas is found in the environment of the program, which need not be active.
    mkdir -p env/bin
    ln -s "$MOCKS/program" env/bin/python
    printf '#!/bin/sh\n[ "$1" != --version ] || exec echo ", V%s"\ntouch used; exec ptxas "$@"\n' \
        "$(ptxas --version | sed -n 's/.*, V1[0-9]/19/p')" >env/bin/ptxas
    chmod +x env/bin/ptxas
    run -0 ptxlive run "${BOUND[@]}" -- env/bin/python load:m.fatbin
    [[ -e used ]]
}

@test "an answer is kept until the plan, the image or a tool changes, and a bad cache only costs time" {
    use_mock_gpu
    entry k </dev/null | module m
    edit m.ptx edited.ptx
    counted_ptxas
    # assembles ANSWER OPTION... checks whether a run that replaces k starts ptxas.
    assembles() {
        rm -f calls
        same "$(tags --ptxas tools/ptxas --ptx edited.ptx "${@:2}" -- m.fatbin)" 2
        contains "$(<said)" "replaced k: edited.ptx"
        same "$([[ -e calls ]] && echo yes || echo no)" "$1"
    }
    assembles yes
    assembles no
    assembles yes -e 'block 64'
    echo '// more' >>edited.ptx && assembles yes
    entry k <<<'neg.s32 %r2, %r2;' | module m && assembles yes
    touch -d yesterday tools/ptxas && assembles yes
    find "$XDG_CACHE_HOME" -type f -exec truncate -s -9 {} + && assembles yes
    assembles no
    XDG_CACHE_HOME=$PWD/m.ptx/below assembles yes
}

@test "a failure of a tool is not kept" {
    use_mock_gpu
    entry k </dev/null | module m
    counted_ptxas
    sed -i "2a [ ! -e '$PWD/broken' ] || exit 9" tools/ptxas
    touch broken
    run -1 ptxlive run --ptxas tools/ptxas "${BOUND[@]}" -- program load:m.fatbin
    contains "$output" "failed with exit code 9"
    rm broken
    run -0 ptxlive run --ptxas tools/ptxas "${BOUND[@]}" -- program load:m.fatbin
}

@test "PTX that the driver compiles stays PTX, with its options" {
    use_mock_gpu
    entry k </dev/null | module m
    fatbinary -64 --create=jit.fatbin --cmdline='-maxrregcount 40' --image3=kind=ptx,sm=90,file=m.ptx
    run -0 ptxlive run "${BOUND[@]}" -- program load:jit.fatbin k:64
    run -0 grep -rlaE -e '--maxrregcount=40' "$XDG_CACHE_HOME"
    run -0 ptxlive run "${BOUND[@]}" -- program load:m.ptx k:64
    run -0 grep -rlaF '.maxntid 64' "$XDG_CACHE_HOME"
}

# bats test_tags=slow
@test "linked code is linked again, with the changed copy of a template" {
    use_mock_gpu
    local template='template <int N> __global__ void t(int *x, const int *, int) { *x = N; }'
    cat >a.cu <<CUDA
$template
__device__ int tag = 1;
__device__ int pure(int), counting(int);
extern "C" __global__ void k(int *x, const int *, int n) { *x = pure(n); }
extern "C" __global__ void j(int *x, const int *, int n) { *x = counting(n) + tag; }
extern "C" __global__ void i(int *x, const int *, int n) { *x = counting(n); }
void use() { t<1><<<1, 1>>>(0, 0, 0); k<<<1, 1>>>(0, 0, 0); j<<<1, 1>>>(0, 0, 0); i<<<1, 1>>>(0, 0, 0); }
CUDA
    cat >b.cu <<CUDA
$template
static __device__ int calls;
__device__ int pure(int n) { return n * 3; }
__device__ int counting(int n) { return calls += n; }
int main() { t<1><<<1, 1>>>(0, 0, 0); }
CUDA
    nvcc -arch=sm_90 -rdc=true -dlink --keep a.cu b.cu -o linked.o
    local image=linked.fatbin+a.fatbin+b.fatbin
    run -0 ptxlive run -e 'kernel [kt]' -e 'block 64' -e 'kernel i' -e 'block 64' -- \
        program load:$image trace i:128 k:128 _Z1tILi1EEvPiPKii:128
    contains "$output" "the original k ran"
    contains "$output" "the original void t<1>"
    contains "$output" 'ran i$original:'

    sed 's/, 3;/, 5;/' b.ptx >edited.ptx
    run -0 ptxlive run --ptx edited.ptx -- program load:$image
    same "$(grep replaced <<<"$output")" "ptxlive: note: replaced k: edited.ptx"

    # Both objects have the template, and the edited one counts.
    sed -E '/entry _Z1t/,/^[{]/ s/^[{]/.maxntid 32 {/' b.ptx >narrow.ptx
    run -0 ptxlive run --ptx narrow.ptx -e 'kernel k' -e 'block 64' -- program load:$image _Z1tILi1EEvPiPKii:64
    contains "$output" "the original void t<1>"

    sed -i 's/n \* 3/n * n + 7/' b.cu
    nvcc -arch=sm_90 -rdc=true -fatbin b.cu
    run -1 ptxlive run "${BOUND[@]}" -- program load:$image
    contains "$output" "linking its objects here does not give the code of pure(int) that ships"
}

# bats test_tags=slow
@test "what NVRTC and nvJitLink compile is swapped, and an edit finds its own kernel of a name" {
    use_mock_gpu
    NVRTC=$(cuda_library libnvrtc) || skip "there is no NVRTC"
    NVJITLINK=$(cuda_library libnvJitLink) || skip "there is no nvJitLink"
    export NVRTC NVJITLINK PATH=$ROOT/tests/mock:$PATH
    local type way
    for type in int float; do
        echo "__device__ int tag = 1; extern \"C\" __global__ void k($type *x) { *x = x[1] * x[2] + x[3]; }" >$type.cu
    done
    for way in by=nvrtc by=nvjitlink "by=nvjitlink -lto"; do
        run -0 ptxlive run "${BOUND[@]}" -- sh -c "framework.py made.cubin float.cu $way && program load:made.cubin k:128"
        contains "$output" "the original k ran"
    done
    local both=(sh -c 'framework.py f.cubin float.cu && framework.py i.cubin int.cu &&
        program load:f.cubin get:tag load:i.cubin get:tag k:32')
    ptxlive capture -o saved -- "${both[@]}"
    edit "$(grep -l mad.lo saved/*.ptx)" edited.ptx
    run -0 --separate-stderr ptxlive run --ptx edited.ptx -- "${both[@]}"
    same "$(awk '/^tag/ { print $NF }' <<<"$output" | paste -sd ' ')" "1 2"
}

# bats test_tags=slow
@test "tune times linked variants of a template that two objects have, and run then loads the best" {
    use_mock_gpu
    tunable k
    { sed 's/extern "C"/template <int>/' k.cu && echo 'void USE() { k<1><<<1, 1>>>(0, 0, 0); }'; } >t.h
    printf '#define USE a\n#include "t.h"\n' >a.cu
    printf '#define USE b\n#include "t.h"\n' >b.cu
    nvcc -arch=sm_90 -rdc=true -dlink --keep a.cu b.cu -o linked.o
    local words=(load:linked.fatbin+a.fatbin+b.fatbin _Z1kILi1EEvPiPKii:128)
    ptxlive tune -o app.steps --budget 3 -e 'block 128' -e 'local to shared' --json -- program "${words[@]}" >out.json
    holds out.json '.kernels[0].outcome == "faster"'
    run -0 ptxlive run -f app.steps -- program trace "${words[@]}"
    contains "$output" "2048 shared"
}
