#!/usr/bin/env bats
# The step language, barriers and directives, and what rewrite writes.
load helpers

three_loads() {
    kernel k.ptx "${1:-}" <<'PTX'
    ld.global.u32 %r2, [%rd1];
TOP: ld.global.u32 %r3, [%rd1+4]; ld.global.u32 %r4, [%rd1+8];
    st.global.v4.u32 [%rd2], {%r1, %r2, %r3, %r4};
PTX
}

# The opcodes of out.ptx, from the first load on.
opcodes() {
    ptxlive annotate out.ptx --no-ptxas --json | jq -r '[.modules[0].functions[-1].code[3:][].text | scan("^[a-z]+")] | join(" ")'
}

# bats test_tags=slow
@test "either barrier every 4 loads takes gather from 32 registers to 18 or fewer" {
    compile "$SAMPLES/gather.cu"
    for form in barrier "barrier free"; do
        applied gather.ptx "$form every 4 loads"
        holds out.json '.steps[0].applied and (.steps[0].reason | startswith("7 barriers"))
            and .before.modules[0].functions[0].ptxas.registers == 32
            and .after.modules[0].functions[0].ptxas.registers <= 18'
        same "$(diff gather.ptx out.ptx | grep -c '^<')" 0
        ptxas -arch=sm_90 out.ptx -o /dev/null
    done
}

@test "places are the input's lines and labels, and earlier steps do not renumber them" {
    three_loads
    edited k.ptx "barrier after 14" "barrier after 15" "barrier after 16"
    same "$(opcodes)" "ld pmevent ld ld pmevent st pmevent ret"
    edited k.ptx "barrier before TOP" "barrier after TOP"
    same "$(opcodes)" "ld pmevent ld pmevent ld st ret"
    contains "$(grep -A1 TOP: out.ptx)" pmevent
    edited k.ptx "barrier every 1 loads in 15..16"
    same "$(opcodes)" "ld ld pmevent ld st ret"
}

# bats test_tags=slow
@test "a source line is a place" {
    compile "$KERNELS/spmv.cu" -lineinfo
    applied spmv.ptx "barrier before spmv.cu:$(grep -n 'y\[r\] =' "$KERNELS/spmv.cu" | cut -d: -f1)"
    holds out.json '.steps[0].reason | test("^[0-9]+ barrier")'
    refused "no instruction" spmv.ptx "barrier before pmv.cu:6"
    three_loads
    refused "-lineinfo" k.ptx "barrier before k.cu:3"
}

@test "a free barrier goes to the edge of braces, or is a plain one" {
    kernel k.ptx <<'PTX'
    ld.global.u32 %r2, [%rd1];
    { .reg .pred p; setp.ne.u32 p, %r1, 0;
      @p ld.global.u32 %r3, [%rd1+4]; }
    st.global.v2.u32 [%rd2], {%r2, %r3};
PTX
    for step in "barrier free every 1 loads" "barrier free after 16"; do
        edited k.ptx "$step"
        same "$(grep -c pmevent out.ptx)" 0
    done
    edited k.ptx "barrier free before 16"
    contains "$(grep -A1 pmevent out.ptx)" "@p ld.global"
}

@test "block and limit write, replace or keep the directives" {
    three_loads
    edited k.ptx "block 256" "limit registers 40" "limit blocks 2" "block 128" "limit registers 32" "block 512"
    same "$(grep -o '\.m[a-z]* [0-9]*' out.ptx | xargs)" ".maxntid 128 .maxnreg 32 .minnctapersm 2"
    refused "block N" k.ptx "limit blocks 2"
    three_loads ".reqntid 16, 8"
    edited k.ptx "block 128"
    cmp k.ptx out.ptx
    refused "128 threads" k.ptx "block 64"
}

@test "nounroll marks the loops that it names" {
    edited "$SAMPLES/sum.ptx" "nounroll at LOOP" nounroll
    same "$(grep -c nounroll out.ptx)" 1
    contains "$(grep -A1 LOOP: out.ptx)" '.pragma "nounroll";'
    refused "no such loop" "$SAMPLES/sum.ptx" "nounroll at 12"
}

@test "a place that does not exist is the reason for a refusal" {
    local step
    for step in "nounroll at" "unroll 2 at" "prefetch 2 at" "batch 2 in" "barrier every 1 loads in" \
        "widen in" "cache loads streaming in"; do
        refused "no instruction at that place" "$SAMPLES/sum.ptx" "$step NOWHERE"
    done
    refused "no instruction at that place" "$SAMPLES/sum.ptx" "unroll 2 at 9999"
}

# bats test_tags=slow
@test "figures that got worse give a warning" {
    compile "$KERNELS/payload.cu"
    run -0 ptxlive rewrite payload.ptx -e "limit registers 24"
    contains "$output" "warning: k got worse"
    contains "$output" "spill stores rose from 0"
}

# bats test_tags=slow
@test "kernel selects, and a callee that others share is copied before it is edited" {
    cat >k.ptx <<'PTX'
.func inner(.reg .b64 p);
.func outer(.reg .b64 p) { call inner, (p); ret; }
.func inner(.reg .b64 p) { .reg .b32 a, b;
    ld.global.u32 a, [p];
    ld.global.u32 b, [p+4];
    st.global.v2.u32 [p], {b, a}; ret; }
.entry one(.param .u64 x) { .reg .b64 p; ld.param.u64 p, [x]; call outer, (p); }
.entry two(.param .u64 x) { .reg .b64 p; ld.param.u64 p, [x]; call outer, (p); }
PTX
    applied k.ptx "kernel one" "barrier every 1 loads" "barrier after 5" "limit registers 32"
    holds out.json '[.after.modules[0].functions[] | [.name, .instructions]] | sort
        == [["inner", 4], ["inner_copy", 6], ["one", 2], ["outer", 2], ["outer_copy", 2], ["two", 2]]'
    grep -q 'entry two.*call outer,' out.ptx
    same "$(grep -c 'maxnreg' out.ptx)" 1
    refused "no kernel matches" k.ptx "kernel three"
}

# bats test_tags=slow
@test "scripts take comments, quotes and Windows line ends, and keep the PTX's" {
    sed 's/$/\r/' "$SAMPLES/sum.ptx" >k.ptx
    printf '\xef\xbb\xbf# tuned\r\nkernel "sum"  # the only one\r\n\r\nnounroll\r\n' >k.steps
    ptxlive rewrite k.ptx -f k.steps -e "block 64" -o k.ptx --json >out.json
    holds out.json '[.steps[].step] == ["kernel \"sum\"", "nounroll", "block 64"]'
    same "$(grep -c $'\r$' k.ptx)" "$(($(wc -l <"$SAMPLES/sum.ptx") + 2))"
}

@test "a malformed step exits 2 and says where" {
    for step in frob "barrier" "barrier every 0 loads" "barrier before 3..4" "block 2000" \
        "limit registers" "nounroll now" 'kernel "open' "barrier every 2 loads in 9..3"; do
        run -2 ptxlive rewrite "$SAMPLES/sum.ptx" -e "$step"
    done
    printf 'nounroll\nlimit registers many\n' >k.steps
    run -2 ptxlive rewrite "$SAMPLES/sum.ptx" -f k.steps
    contains "$output" "k.steps:2:17: error: expected a number"
    run -2 ptxlive rewrite "$SAMPLES/sum.ptx" -e 'local to shared 0'
    contains "$output" "-e:1:17: error: expected a number from 1"
}

@test "a refusal leaves the output as it was, and shows in the JSON" {
    cp "$SAMPLES/fib.ptx" out.ptx
    run -1 --separate-stderr ptxlive rewrite "$SAMPLES/sum.ptx" -e "block 64" -e "barrier every 4 loads" -o out.ptx --json
    same "$(jq -c '[.steps[].applied], .after' <<<"$output" | xargs)" "[true,false] null"
    cmp out.ptx "$SAMPLES/fib.ptx"
    run -1 ptxlive rewrite "$SAMPLES/sum.ptx" -o absent/out.ptx
    contains "$output" "absent/out.ptx: error: cannot write it"
}
