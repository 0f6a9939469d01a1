#!/usr/bin/env bats
# Local memory by object, and remat and demote in callees.
load helpers

# depot writes k.ptx, with 32 B at %rd3 and 32 B at %rd4, whose address escapes.
depot() {
    kernel k.ptx ".maxntid 32" <<PTX
    .local .align 16 .b8 __local_depot0[64];
    .reg .b64 %SP, %SPL;
    mov.u64 %SPL, __local_depot0;
    cvta.local.u64 %SP, %SPL;
    add.u64 %rd3, %SPL, 0;
    add.u64 %rd4, %SP, 32;
    st.u64 [%rd1], %rd4;
    st.u32 [%SP+40], %r1;
    mad.wide.u32 %rd5, %r1, 4, %rd3;
    st.local.u32 [%rd5], %r1;
    $1
    ld.local.u32 %r9, [%rd3+4];
    st.global.u32 [%rd2], %r9;
PTX
}

# with_callee BODY writes m.ptx, whose kernel holds less than its callee.
with_callee() {
    cat >m.ptx <<PTX
.version 8.7
.target sm_90
.address_size 64
.func (.reg .b32 %out) f(.reg .b64 %in)
{
    .reg .b32 %r<4>, %s<4>;
    ld.u32 %r1, [%in]; ld.u32 %s1, [%in+4]; ld.u32 %s2, [%in+8];
    add.u32 %s3, %s1, 7;
    xor.b32 %out, %s2, 1;
    $1
    st.v4.u32 [%in], {%r1, %s1, %s2, %s3};
    st.u32 [%in+16], %out;
    ret;
}
.visible .entry k(.param .u64 a) .maxntid 64
{
    .reg .b32 %r<4>;
    .reg .b64 %rd1;
    ld.param.u64 %rd1, [a];
    call (%r1), f, (%rd1);
    st.u32 [%rd1], %r1;
    ret;
}
PTX
}

@test "an object moves beside one that escapes, which then closes the gap" {
    depot ""
    edited k.ptx "local to shared"
    contains "$(cat out.ptx)" "8 words for each of 32 threads"
    contains "$(cat out.ptx)" "__local_depot0[32]"
    contains "$(cat out.ptx)" "add.u64 %rd4, %SP, 0;"
    contains "$(cat out.ptx)" "st.u32 [%SP+8], %r1;"
}

@test "a specialised body keeps its objects apart" {
    depot ""
    edited k.ptx "specialize 3=2" "local to shared"
    contains "$(cat out.ptx)" "8 words for each of 32 threads"
}

@test "objects stay together where a pointer could lead from one to the other" {
    local links=("st.local.u32 [%rd3+32], 1;"
        "and.b32 %r2, %r1, 15; mad.wide.u32 %rd6, %r2, 4, %rd3; st.local.u32 [%rd6], 1;"
        "mad.wide.u32 %rd6, %r1, 4, %SPL; st.local.u32 [%rd6], 1;"
        "add.s64 %rd6, %SPL, 16; st.local.u32 [%rd6], 1;"
        "st.u64 [%rd2+8], %SP;"
        "cvta.to.local.u64 %rd6, %rd4; sub.s64 %rd7, %rd6, %rd3; st.u64 [%rd2+8], %rd7;"
        "cvta.to.local.u64 %rd6, %rd4; setp.eq.u64 %p1, %rd5, %rd6; @%p1 ret;"
        "cvta.to.local.u64 %rd6, %rd4; setp.eq.u32 %p1, %r1, 3; @%p1 mov.u64 %rd6, %rd3; st.local.u32 [%rd6], 1;")
    for link in "${links[@]}"; do
        depot "$link"
        refused "address of __local_depot0 escapes" k.ptx "local to registers"
    done
}

# bats test_tags=slow
@test "neither printf nor a lent array pins another, and explain says so" {
    compile "$CASES/local-memory/objects.cu"
    for name in printing lending; do
        for step in "local to shared" "local to registers"; do
            applied objects.ptx "kernel $name" "block 64" "$step"
            holds out.json ".steps[2].honoured and (.after.modules[0].functions[] | select(.name == \"$name\").ptxas.stack == 16)"
        done
    done
    refused "escapes" objects.ptx "kernel choosing" "local to registers"
    ptxlive explain objects.ptx -k lending --block 128 --json >out.json
    holds out.json '[.modules[].functions[].advice[]?.steps[]] | index("local to registers")'
}

# bats test_tags=slow
@test "where not all arrays fit, or N are asked for, the most used move" {
    compile "$CASES/local-memory/objects.cu"
    run -0 ptxlive rewrite objects.ptx -k crowded -e "block 256" -e "local to shared" -o out.ptx
    contains "$output" "the 160 B at"
    contains "$(cat out.ptx)" "32 words for each of 256 threads"
    edited objects.ptx "kernel crowded" "block 32" "local to shared 1"
    contains "$(cat out.ptx)" "32 words for each of 32 threads"
    edited objects.ptx "kernel crowded" "block 32" "local to shared"
    contains "$(cat out.ptx)" "72 words for each of 32 threads"
}

@test "a register's name is the kernel's, or else a callee's" {
    with_callee ""
    edited m.ptx "demote %r1"
    contains "$(cat out.ptx)" "parked["
    edited m.ptx "kernel f" "demote %r1"
    contains "$(cat out.ptx)" "parked_f[256]"
    edited m.ptx "demote %s1" "remat %s3"
    contains "$(cat out.ptx)" "parked_f[256]"
    refused "k reads no register %t1" m.ptx "remat %t1"
}

@test "what a callee's caller passes or reads stays, and recursion gets no shared memory" {
    with_callee ""
    refused "the caller passes or reads %out" m.ptx "remat %out"
    refused "the caller passes or reads %in" m.ptx "demote %in"
    with_callee "call (%r2), f, (%in);"
    refused "f is recursive" m.ptx "demote 2"
    refused "f is recursive" m.ptx "demote %s1"
}

# bats test_tags=slow
@test "demote N acts on a copy of the callee that holds the peak, as explain advises" {
    compile "$CASES/local-memory/heavy-callee.cu"
    applied heavy-callee.ptx "kernel first" "block 128" "demote 32"
    holds out.json ".steps[2].honoured and (.after.modules[0].functions[] | select(.name == \"first\").ptxas | .registers <= 40 and .shared == 16384)"
    same "$(grep -c '\.shared .*parked' out.ptx)" 1
    contains "$(cat out.ptx)" "parked__Z5heavyPKfiPf_copy["
    ptxlive explain heavy-callee.ptx -k first --block 128 --json >out.json
    holds out.json '.modules[].functions[] | select(.name == "first").advice[0] | .ptxas.stack == 0 and (.steps | any(startswith("demote"))) and (.values | length > 0)'
}
