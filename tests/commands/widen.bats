#!/usr/bin/env bats
# `widen`. tests/unit/random_rewrites.c runs its results, on aligned addresses and on others.
load helpers

# The accesses to global memory that it wrote.
written() { diff k.ptx out.ptx | awk '/^>.*(ld|st)\.global/ {print $2}' | paste -sd' '; }

# The masks of the test.
masks() { awk '/and.b32/ {print $NF}' out.ptx | sort -n | paste -sd' '; }

row_loop() {
    kernel k.ptx <<'PTX'
    mov.u32 %r2, %tid.x;
    mul.lo.s32 %r2, %r2, %r1;
    mov.u32 %r3, 0;
    mov.u32 %r6, 0;
top:
    add.s32 %r4, %r2, %r3;
    mad.wide.s32 %rd3, %r4, 4, %rd1;
    ld.global.nc.u32 %r5, [%rd3];
    mad.lo.u32 %r6, %r6, 3, %r5;
    add.s32 %r3, %r3, 1;
    setp.lt.s32 %p1, %r3, %r1;
    @%p1 bra top;
    st.global.u32 [%rd2], %r6;
PTX
}

@test "an unrolled walk along a row is widened behind a test of the pointer and the row's length" {
    row_loop
    refused "no block has accesses to neighbouring bytes" k.ptx widen
    edited k.ptx "unroll 4" widen
    same "$(grep -c 'ld.global.nc.v4.b32' out.ptx)" 1
    same "$(masks)" "3; 15;"
}

@test "fields of any type are merged, and a gap is never touched" {
    kernel k.ptx <<'PTX'
    ld.global.f32 %f1, [%rd1+4];
    ld.global.s8 %r2, [%rd1];
    ld.global.u8 %h1, [%rd1+1];
    ld.global.u16 %h2, [%rd1+2];
    ld.global.u32 %r3, [%rd1+8];
    st.global.f32 [%rd2], %f1;
    st.global.u32 [%rd2+4], %r2;
    st.global.v2.u16 [%rd2+12], {%h1, %h2};
    st.global.u32 [%rd2+8], 7;
PTX
    edited k.ptx widen
    same "$(written)" "ld.global.v2.b32 ld.global.u32 st.global.v4.b32"
}

@test "known alignment needs no test" {
    kernel k.ptx <<'PTX'
    and.b64 %rd1, %rd1, -8;
    ld.global.u32 %r2, [%rd1];
    ld.global.u32 %r3, [%rd1+4];
    st.global.v2.u32 [%rd2], {%r3, %r2};
PTX
    edited k.ptx "widen in 15..16"
    same "$(grep -c -e ld.global -e bra out.ptx)" 1
}

@test "a load does not pass a store that may touch it, nor a store a load" {
    kernel k.ptx <<'PTX'
    ld.global.u32 %r2, [%rd1];
    st.global.u32 [%rd2], %r2;
    ld.global.u32 %r3, [%rd1+4];
    st.global.u32 [%rd2+4], %r3;
PTX
    refused "may touch the same memory" k.ptx widen
    edited k.ptx "assume no-alias" widen
    same "$(written)" "ld.global.v2.b32 st.global.v2.b32"
}

@test "a store does not sink past a load that has risen to meet it" {
    kernel k.ptx <<'PTX'
    st.global.u32 [%rd2+4], %r1;
    ld.global.u32 %r2, [%rd2];
    st.global.u32 [%rd2], %r1;
    ld.global.u32 %r3, [%rd2+4];
    st.global.v2.u32 [%rd1], {%r2, %r3};
PTX
    edited k.ptx widen
    same "$(written)" "st.global.u32 ld.global.v2.b32 st.global.u32 st.global.v2.u32"
}

@test "neighbours stay apart where threads differ in their alignment, or an index may wrap round" {
    kernel k.ptx <<'PTX'
    mov.u32 %r2, %tid.x;
    mad.wide.u32 %rd3, %r2, 4, %rd1;
    ld.global.u32 %r3, [%rd3];
    ld.global.u32 %r4, [%rd3+4];
PTX
    refused "is aligned" k.ptx widen
    kernel k.ptx <<'PTX'
    mad.lo.u32 %r2, %r1, 2, 1;
    add.u32 %r3, %r2, 1;
    mad.wide.u32 %rd3, %r2, 4, %rd1;
    mad.wide.u32 %rd4, %r3, 4, %rd1;
    ld.global.u32 %r4, [%rd3+4];
    ld.global.u32 %r5, [%rd4+4];
PTX
    refused "is aligned" k.ptx widen
}

# bats test_tags=slow
@test "the wide access is found in the machine code" {
    row_loop
    applied k.ptx "unroll 4" widen
    holds out.json '[.steps[].honoured] == [true, true]'
}
