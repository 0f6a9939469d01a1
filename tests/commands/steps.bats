#!/usr/bin/env bats
# The steps that move, recompute and park values. tests/gpu runs their results.
load helpers

AFTER='.after.modules[0].functions[-1]'

@test "legality: each case gets its verdict, and a refusal quotes an instruction" {
    for case in "$CASES"/legality/*.ptx; do
        read -r _ _ from side to verdict _ <"$case"
        if [[ $verdict == legal ]]; then
            ptxlive rewrite --no-ptxas "$case" -e "move $from $side $to" -o out.ptx >/dev/null
            ptxas -arch=sm_90 out.ptx -o /dev/null
            agree "$(sort out.ptx)" "$(sort "$case")"
        else
            refused ';` (line ' "$case" "move $from $side $to"
        fi
    done
}

@test "--force and assume no-alias each let a load pass a store" {
    local case=$CASES/legality/illegal-may-alias-store.ptx
    run -0 ptxlive rewrite --no-ptxas "$case" -e "move 16 before 15" --force
    contains "$output" "warning: \`move 16 before 15\` is forced"
    edited "$case" "assume no-alias" "move 16 before 15"
    refused "same memory" "$CASES/legality/illegal-across-atomic.ptx" "assume no-alias" "move 16 before 15"
}

@test "asynchronous copies, clocks and unknown instructions hold what they must" {
    while IFS='|' read -r first second reason; do
        printf '%s\n%s\n' "$first" "$second" | kernel k.ptx
        refused "$reason" k.ptx "move 15 before 14"
    done <<'CASES'
cp.async.wait_group 0;|ld.shared.u32 %r2, [%r1];|fence
st.global.u32 [%rd1], %r1;|cp.async.ca.shared.global [%r1], [%rd1], 4;|same memory
cp.async.ca.shared.global [%r1], [%rd1], 4;|cp.async.commit_group;|order
griddepcontrol.wait;|ld.global.nc.u32 %r2, [%rd1];|fence
mov.u32 %r2, %clock;|add.u32 %r3, %r1, 1;|clock
frob %r1;|mov.u32 %r3, 1;|unknown instruction
st.global.v2.u32 [%rd1], {%r1, %r1};|ld.global.u8 %r2, [%rd1+7];|same memory
CASES
}

# bats test_tags=slow
@test "a move that ptxas undoes says so, and the barrier that it suggests holds it" {
    compile "$SAMPLES/gather.cu"
    mapfile -t loads < <(grep -n ld.global gather.ptx | cut -d: -f1)
    applied gather.ptx "move ${loads[31]} before ${loads[0]}"
    holds out.json ".steps[0] | .honoured == false and (.reason | contains(\"barrier after ${loads[31]}\"))"
    applied gather.ptx "move ${loads[31]} before ${loads[0]}" "barrier after ${loads[31]}"
    holds out.json '[.steps[].honoured] == [true, true]'
}

@test "a moved load takes its pragma and its source line along" {
    kernel k.ptx <<'PTX'
    .loc 1 7 1
    ld.global.u32 %r2, [%rd1];
    .loc 1 8 1
    .pragma "used_bytes_mask 0x1";
    ld.global.u32 %r3, [%rd1+4]; // mine
    st.global.v2.u32 [%rd2], {%r2, %r3};
PTX
    echo '.file 1 "k.cu"' >>k.ptx
    edited k.ptx "move 18 before k.cu:7"
    same "$(sed -n 15,19p out.ptx | tr -d ' ' | paste -sd' ')" \
        '.loc181 .pragma"used_bytes_mask0x1"; ld.global.u32%r3,[%rd1+4];//mine .loc171 ld.global.u32%r2,[%rd1];'
}

@test "batch 16 gives gather two runs of 16 loads, and --cubin writes that code" {
    compile "$SAMPLES/gather.cu"
    ptxlive rewrite gather.ptx -e "batch 16" --cubin k.cubin --json >out.json
    holds out.json "$AFTER.machine_code.load_batches == [16, 16] and .steps[0].honoured"
    same "$(nvdisasm -c k.cubin | grep -oE 'LDG|FFMA' | uniq -c | awk '/LDG/ { print $1 }' | xargs)" "16 16"
    run -2 ptxlive rewrite gather.ptx --cubin k.cubin --arch sm_90 --arch sm_120
}

# bats test_tags=slow
@test "batch needs assume no-alias to pass stores" {
    compile "$KERNELS/alias.cu"
    refused "assume no-alias" alias.ptx "batch 4"
    applied alias.ptx "assume no-alias" "batch 4"
    holds out.json "$AFTER.machine_code.load_batches == [4, 4, 4, 4]"
}

# bats test_tags=slow
@test "prefetch takes both forms, on a loop that nvcc unrolled with a remainder" {
    compile "$KERNELS/scan.cu" -lineinfo
    for form in grouped "overlapped barrier at scan.cu:$(grep -n 'h = fmaf' "$KERNELS/scan.cu" | cut -d: -f1)"; do
        applied scan.ptx "prefetch 4 $form"
        holds out.json ".steps[0].honoured and (.steps[0].reason == \"2 loops\") and ($AFTER.machine_code.load_batches | max >= 16)"
    done
}

@test "prefetch passes a store that trails the loads, as far as the loads are issued ahead" {
    loop() {
        kernel k.ptx <<PTX
mov.u32 %r2, 0;
top: mad.wide.s32 %rd3, %r2, 4, %rd1;
ld.global.u32 %r3, [%rd3];
st.global.u32 [%rd3+$1], %r3;
add.s32 %r2, %r2, 1;
setp.lt.s32 %p1, %r2, %r1;
@%p1 bra top;
PTX
    }
    loop 0
    ptxlive rewrite --no-ptxas k.ptx -e "prefetch 8"
    loop 4
    refused "same memory" k.ptx "prefetch 2 grouped"
    loop 16 # Four iterations later, it is loaded.
    ptxlive rewrite --no-ptxas k.ptx -e "prefetch 4 grouped"
    ptxlive rewrite --no-ptxas k.ptx -e "prefetch 2"
    refused "same memory" k.ptx "prefetch 5 grouped"
    refused "same memory" k.ptx "prefetch 3"
}

@test "prefetch is refused where the loop may write what it loads, or cannot tell that it goes on" {
    kernel k.ptx <<'PTX'
L:  ld.global.u32 %r2, [%rd1+4];
    st.global.u32 [%rd1+8], %r2;
    add.u64 %rd1, %rd1, 4;
    sub.u32 %r1, %r1, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra L;
PTX
    refused "same memory" k.ptx "assume no-alias" "prefetch 2"
    kernel k.ptx <<'PTX'
L:  ld.global.nc.u32 %r2, [%rd1];
    atom.global.add.u32 %r3, [%rd2], %r2;
    add.u64 %rd1, %rd1, 4;
    setp.lt.u32 %p1, %r3, %r1; @%p1 bra L;
PTX
    refused "not known ahead" k.ptx "prefetch 2"
}

# bats test_tags=slow
@test "local to shared and local to registers leave localsort with no stack" {
    compile "$KERNELS/localsort.cu"
    refused "block N" localsort.ptx "local to shared"
    refused "48 KB" localsort.ptx "block 1024" "local to shared"
    applied localsort.ptx "block 256" "local to shared"
    holds out.json ".before.modules[0].functions[0].ptxas.stack == 64 and .steps[1].honoured and ($AFTER.ptxas | .stack == 0 and .shared == 16384)"
    applied localsort.ptx "local to registers"
    holds out.json "$AFTER.ptxas | .stack == 0 and .shared == 0"
}

# bats test_tags=slow
@test "shared memory is refused for an address that escapes, under recursion, and beside dynamic shared memory" {
    compile "$CASES/local-memory/causes.cu"
    refused "escapes" causes.ptx "kernel addrtaken" "block 64" "local to shared"
    local body='.local .b32 a[8]; .reg .b32 i; .reg .b64 p; mov.u64 p, a; st.local.u32 [p], 1; ld.local.u32 i, [p+4];'
    echo ".func f() { $body call f; } .entry k() { call f; }" >k.ptx
    refused "recursive" k.ptx "block 64" "local to shared"
    echo ".func f() { $body call f; } .entry k() { $body call f; }" >k.ptx
    run -0 ptxlive rewrite --no-ptxas k.ptx -e "block 64" -e "local to shared" -o out.ptx
    contains "${output//$'\n' /}" "1 array; not all of it: f is recursive"
    echo ".extern .shared .b32 d[]; .entry k() { $body st.shared.u32 [d], i; }" >k.ptx
    refused "--dynamic-shared" k.ptx "block 64" "local to shared"
    ptxlive rewrite k.ptx -e "block 64" -e "local to shared" --dynamic-shared 1024
    run -1 ptxlive rewrite k.ptx -e "block 64" -e "local to shared" --dynamic-shared 48000
    refused "dynamic shared" k.ptx "block 64" "spill to shared"
}

# bats test_tags=slow
@test "demote 32 takes payload to 32 registers with no spill" {
    compile "$KERNELS/payload.cu"
    applied payload.ptx "block 128" "demote 32"
    holds out.json ".steps[1].honoured and ($AFTER.ptxas | .registers <= 32 and .spill_stores == 0)"
    refused "predicate" payload.ptx "block 128" "demote %p1"
}

# bats test_tags=slow
@test "spill to shared takes the spills off the stack" {
    compile "$KERNELS/payload.cu"
    applied payload.ptx "block 128" "limit registers 48" "spill to shared"
    holds out.json ".steps[2].honoured and $AFTER.ptxas.shared > 0"
}

# bats test_tags=slow
@test "remat frees the registers of values that a loop only carries" {
    {
        echo "ld.global.f32 %f30, [%rd1]; mov.f32 %f31, 0.0;"
        for i in {1..24}; do echo "fma.rn.f32 %f$i, %f30, $i.5, %f30; st.global.f32 [%rd2+$((4 * i))], %f$i;"; done
        echo 'L: .pragma "nounroll"; ld.global.f32 %f32, [%rd1+4]; fma.rn.f32 %f31, %f31, %f32, %f30;'
        echo "add.u64 %rd1, %rd1, 4; sub.u32 %r1, %r1, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra L;"
        for i in {1..24}; do echo "fma.rn.f32 %f31, %f31, %f31, %f$i;"; done
        echo "st.global.f32 [%rd2], %f31;"
    } | kernel k.ptx
    applied k.ptx "remat 24"
    holds out.json ".steps[0].honoured and $AFTER.ptxas.registers <= .before.modules[0].functions[0].ptxas.registers - 4"
    applied k.ptx "remat %f1 %f2"
    refused "more than its operands" k.ptx "remat %f30"
    refused "more than one place" k.ptx "remat %f31"
}

# bats test_tags=slow
@test "assume small-angles leaves no stack, and prints the range that it relies on" {
    for arch in sm_80 sm_120; do
        nvcc -arch=$arch -ptx "$CASES/local-memory/causes.cu"
        ptxlive rewrite causes.ptx -k 'k_sin' -k 'k_sinf' -k 'k_cos*' -k 'k_sincos*' -k k_tanf -e "assume small-angles" -o out.ptx --json >out.json
        holds out.json '([.after.modules[0].functions[].ptxas.stack] == [0, 0, 0, 0, 0, 0, 0])
            and (.steps[0].reason | contains("105615") and contains("2147483648") and (contains("not all") | not))'
    done
    refused "no trigonometric slow path" causes.ptx "kernel k_sinpif" "assume small-angles"
}

# bats test_tags=slow
@test "assume small-angles keeps the user's own comparison and array" {
    cat >k.cu <<'CUDA'
extern "C" __global__ void k(float *p, int i) {
    float mine[40];
    for (int j = 0; j < 40; j++) mine[j] = p[j];
    if (fabsf(p[1]) < 105615.0f) p[2] = mine[i]; else p[3] = sinf(p[4]);
}
CUDA
    compile k.cu
    same "$(grep -c 0f47CE4780 k.ptx)" 2
    applied k.ptx "assume small-angles"
    same "$(grep -c 0f47CE4780 out.ptx) $(grep -c st.global out.ptx)" "1 2"
    grep -q '__local_depot0\[160\]' out.ptx
}

# bats test_tags=slow
@test "rewrite takes a .cu file, and a bad input is an error" {
    ptxlive rewrite "$SAMPLES/gather.cu" --arch sm_90 -e "barrier every 8 loads in gather.cu:1..gather.cu:99" --json >out.json
    holds out.json "$AFTER.machine_code.load_batches == [8, 8, 8, 8]"
    run -1 ptxlive rewrite absent.ptx
}

@test "a refusal with no line names its section" {
    kernel k.ptx <<<"st.global.u32 [%rd1], %r1;"
    refused "\`nounroll\` for k* is refused" k.ptx "kernel k*" nounroll
}
