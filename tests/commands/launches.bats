#!/usr/bin/env bats
# No step shrinks the set of launches that work.
load helpers

# A loop that takes 16 registers, and about 70 under `prefetch 32`.
LOOP='mov.u32 %r2, %tid.x; mad.wide.u32 %rd3, %r2, 4, %rd1; mov.u32 %r3, 1;
top: ld.global.nc.u32 %r4, [%rd3];
mad.lo.u32 %r3, %r3, %r3, %r4;
add.u64 %rd3, %rd3, 4096;
add.s32 %r2, %r2, %r1;
setp.lt.s32 %p1, %r2, 100000;
@%p1 bra top;
st.global.u32 [%rd2], %r3;'

registers() { ptxas -v -arch=sm_90 "$@" out.ptx -o /dev/null 2>&1 | sed -n 's/.*Used \([0-9]*\) reg.*/\1/p'; }

@test "ptxas is held to the largest block, and the report says what lifts that" {
    kernel k.ptx <<<"$LOOP"
    applied k.ptx "prefetch 32"
    holds out.json '.held == ["k"] and .after.modules[0].functions[0].ptxas.registers <= 64'
    contains "$(<out.ptx)" ".maxnreg 64"
    run -0 ptxlive rewrite k.ptx -e "prefetch 32"
    contains "${output//$'\n' /}" "a block of 1024 threads still launches; \`block N\` lifts that"
}

# bats test_tags=slow
@test "block and limit registers lift the hold, and a small step needs none" {
    kernel k.ptx <<<"$LOOP"
    for first in "block 256" "limit registers 128"; do
        ptxlive rewrite k.ptx -e "$first" -e "prefetch 32" -o out.ptx
        (($(registers) > 64))
    done
    ptxlive rewrite k.ptx -e "prefetch 2" -o out.ptx
    run -1 grep maxnreg out.ptx
}

# bats test_tags=slow
@test "a kernel's own .maxnreg, and -maxrregcount, are no leave to take more" {
    kernel k.ptx ".maxnreg 200" <<<"$LOOP"
    ptxlive rewrite k.ptx -e "prefetch 32" -o out.ptx
    (($(registers) <= 64))
    ptxlive rewrite k.ptx -e "block 768" -e "prefetch 48" -o out.ptx
    (($(registers) > 64 && $(registers) <= 80))
    kernel k.ptx <<<"$LOOP"
    ptxlive rewrite k.ptx -Xptxas -maxrregcount=200 -e "prefetch 32" -o out.ptx
    (($(registers -maxrregcount=200) <= 64))
}

# bats test_tags=slow
@test "a kernel that never launched 1024 threads is held only to what it did launch" {
    kernel k.ptx <<<"$LOOP"
    ptxlive rewrite k.ptx -e "limit registers 255" -e "prefetch 32" -o wide.ptx
    sed -i /maxnreg/d wide.ptx
    ptxlive rewrite wide.ptx -e "barrier every 31 loads" -o out.ptx
    (($(registers) > 64))
}

# bats test_tags=slow
@test "a cooperative kernel keeps all its warps, and gets no shared memory" {
    kernel k.ptx ".maxntid 128" <<<"mov.u32 %r9, %envreg1; st.global.u32 [%rd2+4], %r9; $LOOP"
    ptxlive rewrite k.ptx -e "prefetch 16" -o out.ptx
    (($(registers) <= 32))
    refused "cooperative launch" k.ptx "demote %r3"
}

# bats test_tags=slow
@test "under -rdc, a function that other modules call may not outgrow their blocks" {
    kernel k.ptx <<<"$LOOP"
    sed -i 's/\.entry/.func/' k.ptx
    run -1 ptxlive rewrite k.ptx -Xptxas -c -e "prefetch 32" -o out.ptx
    contains "$output" "kernels in other modules may call it"
    ptxlive rewrite k.ptx -Xptxas -c -e "prefetch 2" -o out.ptx
}

@test "a kernel that calls into another module is neither held nor given shared memory blindly" {
    kernel k.ptx <<<"call elsewhere; $LOOP"
    sed -i '3a .extern .func elsewhere();' k.ptx
    refused "may not fit a limit" k.ptx "prefetch 32"
    refused "--dynamic-shared" k.ptx "block 128" "demote %r3"
}

@test "a limit that contradicts the kernel's bound is refused" {
    kernel k.ptx ".maxntid 1024" <<<"$LOOP"
    refused "more than 64 registers" k.ptx "limit registers 65"
    refused "at most 2 such blocks" k.ptx "limit blocks 3"
    edited k.ptx "limit registers 64" "limit blocks 2"
    edited k.ptx "block 256" "limit registers 255"
    kernel k.ptx <<<"$LOOP"
    refused "more than 64 registers" k.ptx "limit registers 128" "block 1024"
    edited k.ptx "limit registers 128" "block 512"
    kernel k.ptx ".reqntid 32, 12" <<<"$LOOP"
    refused "more than 168 registers" k.ptx "limit registers 169"
}

@test "limit none drops both limits and their lines, and keeps the bound" {
    kernel k.ptx $'\n.maxntid 128\n.minnctapersm 1\n  .maxnreg 99' <<<"$LOOP"
    edited k.ptx "limit none"
    same "$(<out.ptx)" "$(grep -v 'minnctapersm\|maxnreg' k.ptx)"
    kernel k.ptx ".maxnreg 99 .maxntid 128 .minnctapersm 1" <<<"$LOOP"
    edited k.ptx "limit none"
    contains "$(<out.ptx)" "n)  .maxntid 128 "$'\n{'
    refused "neither .maxnreg nor .minnctapersm" out.ptx "limit none"
}

# bats test_tags=slow
@test "limit none costs no launch, under -maxrregcount or after a limit of the script's" {
    compile "$CASES/explain/launch-too-big.cu"
    sed 's/^)/) .maxnreg 40/' launch-too-big.ptx >k.ptx
    applied k.ptx "limit registers 128" "limit none"
    holds out.json '.held == ["wide"] and .after.modules[0].functions[0].ptxas.registers == 64'
    ptxlive rewrite k.ptx -Xptxas -maxrregcount=200 -e "limit none" -o out.ptx
    same "$(registers -maxrregcount=200)" 64
    ptxlive rewrite k.ptx -Xptxas -maxrregcount=200 -e "block 768" -e "limit none" -o out.ptx
    (($(registers -maxrregcount=200) > 64 && $(registers -maxrregcount=200) <= 80))
}

@test "shared memory must fit on every architecture that is built" {
    kernel k.ptx ".maxntid 1024" <<<"mov.u32 %r9, dynamic; st.shared.u32 [%r9], %r1; $LOOP"
    sed -i -e s/sm_90/sm_80/ -e '3a .extern .shared .b8 dynamic[];' k.ptx
    local call=(ptxlive rewrite --no-ptxas k.ptx --dynamic-shared 100000 -e "demote %r3")
    "${call[@]}" --arch sm_80
    run -1 "${call[@]}" --arch sm_80 --arch sm_86
    contains "$output" "past the 99 KB"
}

@test "without ptxas, a kernel with no bound is not claimed to launch" {
    kernel k.ptx <<<"$LOOP"
    run -0 ptxlive rewrite --no-ptxas k.ptx -e "prefetch 32"
    contains "$output" "without ptxas, it is not known"
    run -0 ptxlive rewrite --no-ptxas k.ptx -e "block 256" -e "prefetch 32"
    [[ $output != *"not known"* ]]
}

# bats test_tags=slow
@test "build holds a program's kernel, and refuses a limit against its bound" {
    local source=$CASES/same-bits/no-longer-launches.cu
    run -0 ptxlive build -e "prefetch 8" nvcc -arch=sm_90 -DBOUND= -cubin "$source" -o k.cubin
    contains "$output" "held _Z1kPfPKf to 64 registers"
    contains "$(cuobjdump -res-usage k.cubin)" "REG:64"
    run -1 ptxlive build -e "prefetch 8" -e "limit registers 128" \
        nvcc -arch=sm_90 "-DBOUND=__launch_bounds__(1024)" -cubin "$source" -o k.cubin
    contains "$output" "cannot launch on sm_90 with more than 64 registers"
}

# bats test_tags=slow
@test "no frame may grow under recursion, where the stack has a fixed size" {
    cat >walk.cu <<'CU'
__device__ __noinline__ int walk(const int *v, int node, int n) {
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < n; i++) sum = sum * 3 + __ldg(v + node * n + i);
    return v[node] > 0 && RECURS ? sum * walk(v, v[node], n) + walk(v, node + 1, n) : sum;
}
extern "C" __global__ void one(int *v, int n) { v[threadIdx.x] = walk(v, threadIdx.x, n); }
extern "C" __global__ void two(int *v, int n) { v[0] = walk(v, 1, n); }
CU
    nvcc -arch=sm_90 -ptx -DRECURS=1 walk.cu -o deep.ptx
    refused "the stack frame of _Z4walkPKiii would grow from" deep.ptx "prefetch 24"
    refused "under recursion" deep.ptx "kernel two" "prefetch 24"
    run -1 ptxlive rewrite deep.ptx -Xptxas -c -e "prefetch 24"
    contains "$output" "would grow from"
    run -0 ptxlive rewrite deep.ptx -e "prefetch 24" --force
    contains "$output" "is forced: the stack frame"
    run -0 ptxlive rewrite deep.ptx -e "prefetch 24" --no-ptxas
    contains "${output//$'\n' /}" "not known whether the frames grow"
    applied deep.ptx "cache loads streaming"
    nvcc -arch=sm_90 -ptx -DRECURS=0 walk.cu -o flat.ptx
    applied flat.ptx "prefetch 24"
}
