#!/usr/bin/env bats
# `unroll` and `cache`. tests/unit/random_rewrites.c runs their results.
load helpers

# counting FILE LIMIT [STRIDE] [INSTRUCTION] writes a loop that sums a[i].
counting() {
    kernel "$1" <<PTX
    mov.u32 %r2, 0;
    mov.u32 %r3, 0;
    mov.u32 %r5, %ntid.x;
top:
    .pragma "nounroll";
    mad.wide.u32 %rd3, %r2, 4, %rd1;
    ld.global.u32 %r4, [%rd3];
    ${4:-}
    mad.lo.u32 %r3, %r3, 3, %r4;
    add.u32 %r2, %r2, ${3:-1};
    setp.lt.s32 %p1, %r2, $2;
    @%p1 bra top;
    st.global.u32 [%rd2], %r3;
PTX
}

# The branches on the loop's own test.
exit_tests() { grep -c '%p1 bra' out.ptx; }

machine_loads() {
    ptxas -arch=sm_90 out.ptx -o out.cubin
    nvdisasm out.cubin | grep -c LDG
}

@test "unroll: a counted loop has one test for N iterations, and a remainder, despite its pragma" {
    for stride in 1 %r5; do
        counting k.ptx %r1 $stride
        edited k.ptx "unroll 8"
        same "$(grep -c ld.global out.ptx) $(exit_tests)" "9 2"
    done
    same "$(machine_loads)" 9
}

@test "unroll: a short constant count leaves no loop" {
    counting k.ptx 5
    edited k.ptx "unroll 64"
    same "$(machine_loads)" 5
}

@test "unroll: a loop keeps its tests if it is not counted, or if threads must meet in it" {
    counting k.ptx %r4
    edited k.ptx "unroll 4"
    same "$(grep -c ld.global out.ptx) $(exit_tests)" "4 4"
    counting k.ptx %r1 1 "bar.sync 0;"
    edited k.ptx "unroll 4"
    same "$(grep -c bar.sync out.ptx) $(exit_tests)" "4 4"
}

@test "unroll: it is refused where there is no loop" {
    counting k.ptx %r1
    refused "no such loop" k.ptx "unroll 2 at 14"
}

@test "unroll: a loop is refused if a copy would lose a name, or have a variable of its own" {
    while read -r code; do
        counting k.ptx %r1 1 "$code"
        sed -i '3a .func f() { ret; }' k.ptx
        refused "cannot be copied" k.ptx "unroll 2"
    done <<'CASES'
list: .calltargets f; call %rd2, list;
list: .calltargets f; { call %rd2, list; }
.reg .b32 late; { mov.u32 late, 1; }
{ .shared .b32 cell; atom.shared.add.u32 %r4, [cell], 1; }
{ .reg .b32 kept; @%p2 mov.u32 kept, %r2; mov.u32 %r4, kept; }
CASES
}

@test "cache: only plain accesses that are known to be global get a hint" {
    kernel k.ptx <<'PTX'
    ld.global.nc.v2.u32 {%r2, %r3}, [%rd1];
    ld.u32 %r4, [%rd1+8];
    ld.global.cg.u64 %rd3, [%rd1+16];
    ld.u32 %r5, [%rd3];
    ld.volatile.global.u32 %r6, [%rd1+24];
    ld.global.L1::evict_last.L2::64B.u32 %r7, [%rd1+28];
    st.global.v4.u32 [%rd2], {%r2, %r3, %r4, %r5};
    st.relaxed.gpu.global.v2.u32 [%rd2+16], {%r6, %r7};
PTX
    changed() { diff k.ptx out.ptx | awk '/^>/ {print $2}' | paste -sd' '; }
    edited k.ptx "cache loads l2-256"
    same "$(changed)" "ld.global.nc.L2::256B.v2.u32 ld.L2::256B.u32 ld.global.cg.L2::256B.u64"
    edited k.ptx "cache loads streaming" "cache stores streaming"
    same "$(changed)" "ld.global.cs.nc.v2.u32 ld.cs.u32 st.global.cs.v4.u32"
    edited k.ptx "cache loads l2-128 in 15"
    same "$(changed)" "ld.L2::128B.u32"
    refused "volatile" k.ptx "cache loads streaming in 18"
    refused "hint of its own" k.ptx "cache loads l2-128 in 19"
}

@test "cache: a prefetch size raises .version, and needs its target" {
    counting k.ptx %r1
    sed -i 's/version 8.7/version 7.0/; s/sm_90/sm_75/' k.ptx
    edited k.ptx "cache loads l2-128"
    same "$(head -1 out.ptx)" ".version 7.4"
    refused "sm_80" k.ptx "cache loads l2-256"
}

# bats test_tags=slow
@test "unroll and cache are found in the machine code" {
    counting k.ptx %r1
    applied k.ptx "unroll 4" "cache loads l2-256" "cache stores streaming"
    holds out.json '[.steps[].honoured] == [true, true, true]'
}
