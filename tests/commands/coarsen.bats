#!/usr/bin/env bats
# `coarsen`. tests/unit/random_rewrites.c runs its results, and second_kernels.bats launches them.
load helpers

# by_blocks STATEMENTS [DIRECTIVE] writes a kernel in which %r2 is the thread's index in the grid,
# %r3 that in its block, and %rd3 its own word.
by_blocks() {
    kernel k.ptx "${2:-}" <<PTX
    mov.u32 %r3, %tid.x;
    mov.u32 %r4, %ctaid.x;
    mad.lo.u32 %r2, %r4, 256, %r3;
    mad.wide.u32 %rd3, %r2, 4, %rd1;
    $1
    st.global.u32 [%rd3], %r2;
PTX
    sed -i 's/^{$/{\n    .shared .align 4 .b8 tile[1024];/' k.ptx
}

before_kernel() { sed -i "s/^\.visible \.entry/$1\n&/" k.ptx; }
second() { sed -n '/entry k\$coarse/,$p' out.ptx; }
in_lockstep() { second | sed '/^\$L__restart:/,$d'; }

@test "the original stays whole, and later steps act on the second kernel alone" {
    by_blocks "mov.u32 %r2, %nctaid.x;"
    edited k.ptx "kernel k" "coarsen 4 serial" "limit registers 40"
    cmp <(head -c "$(wc -c <k.ptx)" out.ptx) k.ptx
    contains "$(second)" ".param .u32 n, .param .u32 \$blocks_x_by_4)"
    contains "$(second)" ".maxnreg 40"
    same "$(second | grep -o '%n\?ctaid\..')" "%ctaid.x"
    edited k.ptx "coarsen 2 along y"
    contains "$(second)" blocks_y_by_2
    contains "$(second)" "%nctaid.x"
    mv out.ptx twice.ptx
    refused "coarsened already" twice.ptx "coarsen 2"
    refused "work of one" k.ptx "coarsen 1"
}

@test "a kernel's variables are the second one's too, and it may have no parameters" {
    printf '%s\n' ".version 8.7" ".target sm_90" ".address_size 64" \
        ".entry k() { .global .u32 calls; red.global.add.u32 [calls], 1; }" ".entry bare { ret; }" >k.ptx
    edited k.ptx "coarsen 2"
    same "$(grep -c '\.global \.u32 calls' out.ptx)" 1
    same "$(grep -c 'coarse(.param .u32 .blocks_x_by_2)' out.ptx)" 2
}

# bats test_tags=slow
@test "the turns' loads are in flight together, and both kernels' figures are shown" {
    echo '__global__ void saxpy(int n, float a, float *x, float *y) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] += a * x[i];
    }' >saxpy.cu
    run -0 ptxlive rewrite saxpy.cu --arch sm_90 -k saxpy -e "coarsen 4"
    contains "$output" "coarsen 4: applied and honoured"
    [[ $output =~ saxpy.*before\ +after.*saxpy\$coarse.*before\ +coarse.*load\ batches\ +2\ +8\  ]]
}

@test "what all turns load or share alike is there once, and the rest for each" {
    fill="mov.u32 %r5, tile; mad.lo.u32 %r6, %r3, 4, %r5; st.shared.u32 [%r6], %r7; bar.sync 0;
        ld.shared.u32 %r8, [tile+8]; add.u32 %r2, %r2, %r8;"
    by_blocks "ld.global.u32 %r7, [%rd2]; $fill"
    edited k.ptx "coarsen 3 interleaved"
    same "$(in_lockstep | grep -oE '(ld|st)\.(global|shared)|bar|\.shared \.' | sort | uniq -c | xargs)" \
        "1 .shared . 1 bar 1 ld.global 1 ld.shared 3 st.global 1 st.shared"
    by_blocks "ld.global.u32 %r7, [%rd3]; $fill"
    edited k.ptx "coarsen 3 interleaved"
    same "$(in_lockstep | grep -oE '(ld|st)\.(global|shared)|bar|\.shared \.' | sort | uniq -c | xargs)" \
        "3 .shared . 1 bar 3 ld.global 3 ld.shared 3 st.global 3 st.shared"
    refused "65536 B of shared memory" k.ptx "coarsen 64 interleaved"
    # All store the same, but only some turns do.
    by_blocks "st.global.u32 [%rd3], 0; setp.eq.u32 %p1, %r2, 0; @%p1 bra skip; st.shared.u32 [tile], 1;
        skip: bar.sync 0; ld.shared.u32 %r2, [tile];"
    edited k.ptx "coarsen 3 interleaved"
    same "$(in_lockstep | grep -c '\.shared \.')" 3
}

@test "where the turns cannot be interleaved they are serial, and it says why" {
    while IFS='|' read -r statements reason; do
        by_blocks "$statements"
        before_kernel ".extern .shared .b8 dynamic[];"
        refused "$reason" k.ptx "coarsen 2 interleaved"
        run -0 ptxlive rewrite --no-ptxas k.ptx -e "coarsen 2" --json
        [[ $output == *"serial, as "*"$reason"* ]]
    done <<'CASES'
st.shared.u32 [dynamic], %r2;|the launch sets how much
mov.u32 %r2, %smid;|a turn to itself
spin: atom.shared.cas.b32 %r5, [tile], 0, 1; setp.ne.u32 %p1, %r5, 0; @%p1 bra spin;|wait for another thread
bit: and.b32 %r6, %r2, -2; or.b32 %r7, %r2, 1; atom.global.cas.b32 %r2, [%rd2], %r6, %r7; setp.ne.u32 %p1, %r2, %r6; @%p1 bra bit;|wait for another thread
count: atom.global.add.u32 %r5, [%rd2], 1; setp.eq.u32 %p1, %r5, 0; @%p1 bra held; red.global.add.u32 [%rd2], -1; bra count; held:|wait for another thread
setp.lt.u32 %p1, %r3, 9; @%p1 bra low; shfl.sync.bfly.b32 %r2, %r2, 1, 31, -1; bra met; low: shfl.sync.bfly.b32 %r2, %r3, 1, 31, -1; met: bar.sync 0;|other side of a branch
st.global.u32 [%rd3], 0; setp.ge.u32 %p1, %r2, %r1; @%p1 ret; bar.warp.sync -1;|other threads in each turn
CASES
}

@test "it is refused with the instruction in the way" {
    while IFS='|' read -r statements reason; do
        by_blocks "$statements"
        before_kernel ".func reads() { .reg .b32 r; mov.u32 r, %nctaid.x; } .func ends() { exit; }"
        before_kernel ".extern .func elsewhere(); .func again() { call again; }"
        refused "$reason" k.ptx "coarsen 2"
    done <<'CASES'
call reads;|in reads reads the grid
call ends;|in ends would end the later turns
call again;|in again is recursive
call elsewhere;|another module
mov.u32 %r2, %clusterid.x;|`mov.u32 %r2, %clusterid.x;` (line 21) is for a launch in clusters
mov.u32 %r2, %envreg1;|cooperative launch
griddepcontrol.wait;|another launch
mbarrier.init.shared.b64 [tile], 1;|until its block ends
bar.sync 1, 64;|part of the block
spin: ld.volatile.global.u32 %r5, [%rd2]; setp.eq.u32 %p1, %r5, 0; @%p1 bra spin;|wait for another block
spin: atom.global.cas.b32 %r5, [%rd2], 0, 1; setp.ne.u32 %p1, %r5, 0; @%p1 bra spin;|wait for another block
spin: mov.u32 %r6, 0; mov.u32 %r7, 1; atom.global.cas.b32 %r5, [%rd2], %r6, %r7; setp.ne.u32 %p1, %r5, 0; @%p1 bra spin;|wait for another block
spin: ld.global.u64 %rd4, [%rd2]; atom.global.cas.b32 %r5, [%rd4], 0, 1; setp.ne.u32 %p1, %r5, 0; @%p1 bra spin;|wait for another block
mov.u32 %r2, %reserved_smem_offset_1;|until its block ends
spin: membar.gl; ld.global.u32 %r5, [%rd2]; setp.eq.u32 %p1, %r5, 0; @%p1 bra spin;|wait for another block
setp.ge.u32 %p1, %r2, %r1; @%p1 ret; bar.sync 0;|have finished their turn
setp.ge.u32 %p1, %r3, 64; @%p1 bar.sync 0;|have finished their turn
CASES
    by_blocks "" ".reqnctapercluster 2"
    refused "in clusters" k.ptx "coarsen 2"
    printf '.version 8.1\n.target sm_90\n.address_size 64\n.entry k(.param .u8 a, .param .u64 b, .param .b8 c[32745]) { ret; }' >k.ptx
    refused "no room for the count" k.ptx "coarsen 2"
    sed -i s/32745/32744/ k.ptx
    ptxlive rewrite k.ptx -e "coarsen 2"
}

@test "a loop of atomics that waits for nobody is no obstacle" {
    by_blocks "again: mov.u32 %r6, %r2; add.u32 %r7, %r6, 3; atom.global.cas.b32 %r2, [%rd2], %r6, %r7;
        setp.ne.u32 %p1, %r2, %r6; @%p1 bra again;
        take: atom.global.add.u32 %r5, [%rd2+4], 1; setp.lt.u32 %p2, %r5, %r1; @%p2 bra take;"
    edited k.ptx "coarsen 2"
}

# bats test_tags=slow
@test "a printf is no obstacle, and build shows the change to make in the source" {
    printf '%s\n' '#include <cstdio>' '__global__ void k() { printf("%d\n", blockIdx.x); }' >k.cu
    compile k.cu
    edited k.ptx "coarsen 2 interleaved"
    same "$(grep -c 'call.uni' out.ptx)" 4
    run -1 ptxlive build -e "coarsen 2 along y" -- nvcc -arch=sm_90 -c k.cu
    contains "$output" "2 consecutive values of blockIdx.y"
    [[ ! -e k.o ]]
}

# bats test_tags=slow
@test "the second kernel is held to the original's rounding, and to its largest block" {
    by_blocks "ld.global.f32 %f1, [%rd3+8]; ld.global.f32 %f2, [%rd3]; mul.f32 %f3, %f1, %f1;
        add.f32 %f4, %f2, %f3; st.global.f32 [%rd3+4], %f4;"
    applied k.ptx "coarsen 2 serial" "barrier before 20"
    holds out.json '.pinned >= 1'
    contains "$(second)" fma.rn.f32
    cmp <(head -c "$(wc -c <k.ptx)" out.ptx) k.ptx
    by_blocks "ld.global.v4.u32 {%r5, %r6, %r7, %r8}, [%rd3]; bar.sync 0; st.global.v4.u32 [%rd3], {%r6, %r5, %r8, %r7};"
    applied k.ptx "coarsen 24"
    contains "$(second)" ".maxnreg 64"
}

# ptxas 13.0 makes one IMAD of the two multiplies if a block has them twice.
# bats test_tags=slow
@test "a product whose bits are multiplied as an integer stays a product" {
    by_blocks "ld.global.f32 %f1, [%rd3]; mul.f32 %f2, %f1, 0f4003363A; mov.b32 %r5, %f2; mad.lo.s32 %r2, %r5, 33, %r1;"
    ptxlive rewrite k.ptx -e "coarsen 2" --cubin out.cubin
    same "$(nvdisasm -c out.cubin | grep -c 'FMUL.*2\.050')" 4
}

@test "a load that nothing reads keeps its address when the loop over the turns is prefetched" {
    by_blocks "mad.wide.u32 %rd4, %r2, 4, %rd2; ld.global.u32 %r9, [%rd4+8]; ld.global.nc.u32 %r2, [%rd4];"
    edited k.ptx "coarsen 2 serial" "prefetch 2"
    same "$(second | grep -c 'mad.wide.u32 %rd4')" "$(second | grep -c '%rd4+8')"
}
