#!/usr/bin/env bats
# The step `specialize`, and the values that `tune` gives it.
# shellcheck disable=SC2016 # the dollars are PTX's
load helpers
load arithmetic
load mock

# The specialised body of out.ptx, with single spaces.
second_body() { sed -n '/^\$specialized:/,$p' out.ptx | tr -s '\t ' ' '; }
entry_test() { sed -n '1,/bra.uni/p' out.ptx | grep -E 'setp|ld.param|mov' | tr -s '\t ' ' '; }

indexing() {
    kernel k.ptx <<'PTX'
.shared .u32 tile[64]; .local .u32 own[4];
mov.u32 %r2, %tid.x; mov.u32 %r3, %ntid.x; mov.u32 %r4, %ctaid.x; mov.u32 %r5, %nctaid.x;
mad.lo.s32 %r6, %r4, %r3, %r2; mul.lo.s32 %r7, %r1, %r1;
setp.ge.s32 %p1, %r6, %r7;
@%p1 bra done;
again: div.s32 %r8, %r6, %r1;
ld.shared.u32 %r9, [tile]; st.local.u32 [own], %r9; add.u32 %r8, %r8, %r9;
mad.wide.s32 %rd3, %r6, 4, %rd1; st.global.u32 [%rd3], %r8;
mad.lo.s32 %r6, %r3, %r5, %r6; setp.lt.s32 %p2, %r6, %r7;
@%p2 bra again;
done:
PTX
}

@test "sizes fold a division, a bounds test and a grid-stride loop, and the original stays" {
    indexing
    edited k.ptx 'specialize 3=48 block 64 grid 36,1,1'
    same "$(second_body | grep -c 'div\|bra\|setp\|%n')" 0
    contains "$(second_body)" "mul.hi.u32"
    same "$(grep -c '\.shared \.u32\|\.local \.u32' out.ptx)" 1
    same "$(diff k.ptx out.ptx | grep -c '^<')" 0
    same "$(entry_test | grep -o ', [0-9]\+' | paste -sd '')" ", 48, 64, 36"
    # Without the grid, the loop and its test stay.
    edited k.ptx 'specialize 3=48 block 64'
    same "$(second_body | grep -c bra)" 2
}

@test "a struct's members are found through vectors and through its address" {
    module k.ptx
    cat >>k.ptx <<'PTX'
.entry k(.param .u64 out, .param .align 8 .b8 s[24], .param .f32 x) {
    .reg .b16 h; .reg .b32 a, b, c, d; .reg .b64 p, q, w;
    ld.param.u64 p, [out]; ld.global.u32 d, [p]; mov.b64 q, s;
    ld.param.v2.u32 {a, b}, [s]; div.s32 d, d, b;
    ld.param.s8 c, [q+9]; mul.lo.s32 d, d, c;
    ld.param.u16 h, [s+10]; cvt.u32.u16 c, h; xor.b32 d, d, c;
    ld.param.u64 w, [s+16]; add.s64 p, p, w; st.global.u32 [p], d;
}
PTX
    edited k.ptx 'specialize 2+4=-8 2+9=-3 2+10=0xfffe 2+16=5000000000'
    for literal in 'neg.s32' ', -3;' ', 65534;' ', 5000000000;'; do contains "$(second_body)" "$literal"; done
    contains "$(entry_test)" "ld.param.u8"
    refused "parameter 3 is not an integer" k.ptx 'specialize 3=1'
    refused "4=1 names parameter 4, and the kernel has 3" k.ptx 'specialize 4=1'
    refused "loads no integer from offset 12 of parameter 2" k.ptx 'specialize 2+12=1'
    refused "2+9=256 does not fit the 8 bits" k.ptx 'specialize 2+9=256'
    refused "2+9=-129 does not fit the 8 bits" k.ptx 'specialize 2+9=-129'
    refused "2+4=2 contradicts an earlier value" k.ptx 'specialize 2+4=1 2+4=2'
    refused "reads none of these values" k.ptx 'specialize block 32'
}

@test "malformed values and impossible sizes are named" {
    indexing
    for words in 0=1 3= 3=x 3+=1 3=1.5 3=99999999999999999999; do
        run -2 ptxlive rewrite k.ptx -e "specialize $words"
        contains "$output" "expected a parameter's number from 1 and an integer"
    done
    for words in block 'block 0' 'grid 1,,1' 'block 1,1,1,1'; do
        run -2 ptxlive rewrite k.ptx -e "specialize $words"
        contains "$output" "expected sizes from 1"
    done
    refused "cannot be launched with a block of 64,32" k.ptx 'specialize block 64,32'
    refused "cannot be launched with a grid of 1,65536" k.ptx 'specialize grid 1,65536'
    kernel k.ptx <<<'{ .shared .u32 inner; st.shared.u32 [inner], %r1; }'
    refused "inner is declared inside { }" k.ptx 'specialize 3=1'
}

@test "a division by a literal folds in place, and one by 0 is left to the hardware" {
    kernel k.ptx <<<'rem.u32 %r2, %r1, 7; st.global.u32 [%rd1], %r2;'
    edited k.ptx specialize
    same "$(grep -c 'rem\.\|bra' out.ptx)" 0
    kernel k.ptx <<<'mov.u32 %r2, %tid.x; div.u32 %r2, %r2, %r1; st.global.u32 [%rd1], %r2;'
    edited k.ptx 'specialize 3=0'
    contains "$(second_body)" 'div.u32 %S_r2, %S_r2, %S_r1;'
}

@test "64-bit indexes that fit become 32-bit" {
    kernel k.ptx <<<'mov.u32 %r2, %ctaid.x; cvt.u64.u32 %rd3, %r2; cvt.s64.s32 %rd4, %r1;
mul.lo.s64 %rd5, %rd3, %rd4; shl.b64 %rd6, %rd5, 2; add.s64 %rd7, %rd1, %rd6; st.global.u32 [%rd7], 0;'
    edited k.ptx 'specialize 3=1000 grid 4000000'
    same "$(second_body | grep -o 'mul[.a-z0-9]*\|shl' | paste -sd ' ')" "mul.wide.u32 mul.wide.u32"
    edited k.ptx 'specialize 3=1000 grid 5000000'
    same "$(second_body | grep -o 'mul[.a-z0-9]*\|shl' | paste -sd ' ')" "mul.wide.u32 shl"
}

@test "a loop that ptxas could miscount stays rolled once its step is constant" {
    rolled() { # START COMPARISON STEP
        kernel k.ptx <<<"$1; again: st.volatile.global.u32 [%rd1], %r2;
add.s32 %r2, %r2, %r1; setp.$2 %p1, %r2, 2000000000; @%p1 bra again;"
        edited k.ptx "specialize 3=$3"
        second_body | grep -c nounroll
    }
    same "$(rolled 'ld.global.u32 %r2, [%rd2]' lt.s32 4096)" 1
    same "$(rolled 'mov.u32 %r2, -2000000000' lt.s32 4096)" 1
    same "$(rolled 'mov.u32 %r2, %tid.x' lt.u32 300000000)" 1
    same "$(rolled 'mov.u32 %r2, %tid.x' lt.s32 4096)" 0
    same "$(rolled 'ld.global.u32 %r2, [%rd2]' lt.u32 4096)" 0
}

# bats test_tags=slow
@test "a function whose loop has a huge literal step changes only if that loop stays rolled" {
    stepping() { # STEP COUNTER-TESTED
        kernel k.ptx <<<"mov.u32 %r2, %tid.x; again: st.volatile.global.u32 [%rd1], %r2;
add.s32 %r1, %r1, -1;
add.s32 %r2, %r2, $1;
setp.ne.s32 %p1, $2, 0; @%p1 bra again;"
    }
    stepping -805306369 %r2
    for step in 'specialize 3=5' 'limit registers 32'; do
        run -1 ptxlive rewrite k.ptx -e "$step"
        contains "$output" "ptxas miscounts a loop with so large a step"
        contains "$output" "add.s32 %r2, %r2, -805306369;"
        ptxlive rewrite k.ptx -e nounroll -e "$step"
    done
    stepping 4096 %r2
    ptxlive rewrite k.ptx -e 'specialize 3=5'
    stepping -805306369 %r1
    ptxlive rewrite k.ptx -e 'specialize 3=5'
}

@test "a remainder loop that turns out short may be unrolled, unless a step forbade it" {
    local loop='mov.u32 %r2, %r1; again: PRAGMA st.volatile.global.u32 [%rd1], %r2;
add.s32 %r2, %r2, -1; setp.ne.s32 %p1, %r2, 0; @%p1 bra again;'
    kernel k.ptx <<<"${loop/PRAGMA/.pragma \"nounroll\";}"
    edited k.ptx 'specialize 3=3'
    same "$(second_body | grep -c nounroll)" 0
    edited k.ptx 'specialize 3=30'
    same "$(second_body | grep -c nounroll)" 1
    kernel k.ptx <<<"${loop/PRAGMA/}"
    edited k.ptx nounroll 'specialize 3=3'
    same "$(second_body | grep -c nounroll)" 1
}

# bats test_tags=slow
@test "a label names its loop in both bodies" {
    indexing
    applied k.ptx 'specialize 3=48' 'nounroll at again'
    holds out.json 'all(.steps[]; .honoured)'
    same "$(grep -c nounroll out.ptx)" 2
}

# bats test_tags=slow
@test "a number that reaches floating-point code is still loaded, and its other uses fold" {
    kernel k.ptx <<<'add.s32 %r2, %r1, 1; cvt.rn.f32.s32 %f1, %r2; lg2.approx.f32 %f2, %f1;
mov.u32 %r3, %tid.x; rem.u32 %r4, %r3, %r2; mad.wide.u32 %rd3, %r4, 4, %rd1; st.global.f32 [%rd3], %f2;'
    applied k.ptx 'specialize 3=6'
    holds out.json '.steps[0].honoured'
    contains "$(second_body)" 'ld.param.u32 %S_r1, [n];'
    same "$(second_body | grep -c 'rem\.')" 0
}

# bats test_tags=slow
@test "each body's arithmetic is checked on its own" {
    # The first body shows the logarithm, and must not speak for the second, where it is of a constant.
    kernel k.ptx <<<'ld.global.f32 %f1, [%rd1]; setp.eq.u32 %p1, %r1, 0; @%p1 bra given; mov.f32 %f1, 3.0;
given: lg2.approx.ftz.f32 %f2, %f1; st.global.f32 [%rd1], %f2;'
    refused "lg2.approx.ftz.f32" k.ptx 'specialize 3=1'
    applied k.ptx 'specialize 3=0'
    # A loop that ptxas now unrolls whole keeps its fused sums.
    kernel k.ptx <<<'ld.global.v2.f32 {%f1, %f2}, [%rd1]; mov.u32 %r2, 0;
again: mul.f32 %f3, %f1, %f2; add.f32 %f1, %f3, %f2; ex2.approx.ftz.f32 %f1, %f1;
add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, %r1; @%p1 bra again; st.global.f32 [%rd1], %f1;'
    applied k.ptx 'specialize 3=5'
}

# proposed PROGRAM-WORD... prints the `specialize` step that tune tries. The third argument is `ints`.
proposed() {
    ptxlive tune --budget 600 --json -- program "$@" >out.json 2>said
    jq -r '[.. | .trials? // empty | .[].steps[] | select(startswith("specialize"))] | unique | join("; ")' out.json
}

divides() {
    kernel k.ptx '.maxntid 64' <<<'mov.u32 %r2, %tid.x; rem.u32 %r3, %r2, %r1; st.global.u32 [%rd1], %r3;'
    nvcc -arch=sm_90 -fatbin k.ptx
}

# bats test_tags=slow
@test "tune learns the arguments however a kernel is launched" {
    use_mock_gpu
    divides
    same "$(proposed load:k.fatbin ints=24 times=3 k:64)" "specialize 3=24 block 64,1,1"
    same "$(proposed by=wrapper load:k.fatbin call=packed ints=25 k:64)" "specialize 3=25 block 64,1,1"
    same "$(proposed by=library load:k.fatbin ints=26 capture k:64 end graph:3)" "specialize 3=26 block 64,1,1"
}

# bats test_tags=slow
@test "tune takes no value that changes from launch to launch, or from run to run" {
    use_mock_gpu
    divides
    same "$(proposed load:k.fatbin ints=27 k:64 ints=26 k:64 ints=25 k:64)" "specialize block 64,1,1"
    # One short launch does not spoil it.
    same "$(proposed load:k.fatbin us=2 ints=27 k:64 us=100 ints=26 times=9 k:64)" "specialize 3=26 block 64,1,1"
    echo 'echo >>runs; exec program load:k.fatbin ints=$((20 + $(wc -l <runs))) k:64' >changing
    ptxlive tune --budget 600 --json -- bash changing >out.json 2>said
    holds out.json '[.. | .trials? // empty | .[].steps[] | select(startswith("specialize"))] | unique == ["specialize block 64,1,1"]'
}

# bats test_tags=slow
@test "each kind of launch gets a body, and the weightiest is tested for first" {
    use_mock_gpu
    divides
    proposed load:k.fatbin us=300 ints=24 k:64 us=200 ints=12 k:32 us=100 ints=24 k:64
    holds out.json '[.. | .trials? // empty | .[].steps | map(select(startswith("specialize"))) | select(length > 0)]
        | unique == [["specialize 3=12 block 32,1,1", "specialize 3=24 block 64,1,1"]]'
    holds out.json 'any(.. | .trials? // empty | .[]; .result != "refused" and (.steps | length) == 2)'
    echo 'echo >>runs; n=$((20 + $(wc -l <runs))); exec program load:k.fatbin ints=$n us=300 k:64 us=200 k:32' >changing
    ptxlive tune --budget 600 --json -- bash changing >out.json 2>said
    holds out.json '[.. | .trials? // empty | .[].steps[] | select(startswith("specialize"))]
        | unique == ["specialize block 32,1,1", "specialize block 64,1,1"]'
}
