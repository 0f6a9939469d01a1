#!/usr/bin/env bats
# `transpose`. tests/unit/random_rewrites.c runs its results.
load helpers

# by_rows [INSTRUCTION] writes a kernel whose rows go by x.
by_rows() {
    kernel k.ptx <<PTX
    mov.u32 %r2, %tid.x;
    mov.u32 %r3, %tid.y;
    mov.u32 %r4, %ctaid.x;
    mad.lo.u32 %r2, %r4, 16, %r2;
    mad.lo.u32 %r5, %r2, %r1, %r3;
    mad.wide.u32 %rd3, %r5, 4, %rd1;
    ${1:-}
    st.global.u32 [%rd3], %r5;
PTX
}

@test "the kernel's own code no longer reads the coordinates that are dealt out anew" {
    by_rows
    edited k.ptx "transpose threads y"
    same "$(grep -o '%r[234], %[a-z]*id\..' out.ptx)" "%r4, %ctaid.x"
    edited k.ptx "transpose blocks z"
    same "$(grep -o '%r[234], %[a-z]*id\..' out.ptx | paste -sd' ')" "%r2, %tid.x %r3, %tid.y"
}

@test "it is refused where a warp's members or the order of running could show" {
    while IFS='|' read -r what instruction reason; do
        by_rows "$instruction"
        refused "$reason" k.ptx "transpose $what y"
    done <<'CASES'
threads|shfl.sync.bfly.b32 %r5, %r5, 1, 31, -1;|form a warp
threads|bar.sync 0;|form a warp
threads|mov.u32 %r5, %laneid;|where it runs
threads|mov.u16 %h1, %tid.x;|32-bit
threads|red.global.add.f32 [%rd2], 1.0;|order
threads|st.shared.u32 [%r5], %r3;|where another thread
threads|st.global.u32 [%rd2], %r3;|where another thread
threads|shr.u32 %r6, %r5, 1; mad.wide.u32 %rd3, %r6, 4, %rd1;|where another thread
threads|add.u32 %r6, %r2, %r3; mad.wide.u32 %rd3, %r6, 4, %rd1;|where another thread
threads|ld.global.u64 %rd3, [%rd2];|where another thread
threads|ld.global.u32 %r5, [%rd3+4];|another thread reads
threads|red.global.add.u32 [%rd2], 1; red.global.max.u32 [%rd2], 9;|another way
threads|red.global.add.u32 [%rd2], 1; ld.global.u32 %r5, [%rd2];|another way
blocks|mad.wide.u32 %rd3, %r3, 4, %rd1;|where another thread
blocks|spin: ld.global.cg.u32 %r6, [%rd2]; setp.eq.u32 %p1, %r6, 0; @%p1 bra spin;|may wait
blocks|atom.global.add.u32 %r5, [%rd2], 1;|order
blocks|ld.acquire.gpu.global.u32 %r5, [%rd2];|order
blocks|mov.u32 %r5, %clusterid.x;|where it runs
CASES
}

@test "an unread count and an update in place are no obstacles, nor is a barrier for blocks" {
    by_rows "atom.global.add.u32 %r9, [%rd2], 1;"
    edited k.ptx "transpose threads y"
    by_rows "ld.global.u32 %r5, [%rd3];"
    edited k.ptx "transpose threads y" "transpose blocks y"
    by_rows "bar.sync 0;"
    edited k.ptx "transpose blocks y"
}

# bats test_tags=slow
@test "explain names it only for a kernel whose rows go by x" {
    by_rows
    contains "$(ptxlive explain k.ptx)" "swap threadIdx.x and .y"
    sed -i 's/tid.x/tid.w/; s/tid.y/tid.x/; s/tid.w/tid.y/' k.ptx
    run -0 ptxlive explain k.ptx
    [[ $output != *threadIdx* ]]
}
