#!/usr/bin/env bats
# The search for advice in `explain`, and the choice of kernels to explain.
# shellcheck disable=SC2016 # the $ in jq programs is jq's
load helpers

EXPLAIN=$CASES/explain

# explained ARGUMENT... leaves the document in all.json, and its first kernel in k.json.
explained() {
    ptxlive explain --json "$@" >all.json
    jq 'first(.modules[].functions[] | select(.kind == "kernel"))' all.json >k.json
}

# Runs each command in k.json through a shell, and compares its figures with those promised.
advice_works() {
    local advice ran=0
    while read -r advice; do
        PATH=$(dirname "$PTXLIVE"):$PATH bash -c "$(jq -r .command <<<"$advice") --json" >after.json
        same "$(jq -c --argjson advice "$advice" '.after.modules[].functions[]
            | select(.name == $advice.name) | .ptxas | del(.origin, .final)' after.json)" "$(jq -c .ptxas <<<"$advice")"
        ran=$((ran + 1))
    done < <(jq -c '(.advice[], .bounds_only // empty) + {name}' k.json)
    ((ran > 0))
}

none_is_beaten() {
    holds k.json '[.advice[] | [-.occupancy_percent, .ptxas.spill_stores + .ptxas.spill_loads, .ptxas.stack]]
        | . as $all | all(.[]; . as $a | [$all[] | select(.[0] <= $a[0] and .[1] <= $a[1] and .[2] <= $a[2])] | length == 1)'
}

# wrapped_ptxas COMMAND makes ./ptxas, which runs that first on PTX with a register limit.
wrapped_ptxas() {
    printf '#!/bin/sh\nif grep -qs "maxnreg\\|minnctapersm" "$3"; then %s; fi\nexec %q "$@"\n' \
        "$1" "$(command -v ptxas)" >ptxas
    chmod +x ptxas
}

# bats test_tags=slow
@test "a bound that asks for one block is named as the cause, and dropping it is the advice" {
    compile "$EXPLAIN/min-blocks.cu" -arch=sm_89
    explained min-blocks.ptx -k one
    holds k.json '.bound_effect | [.in_source, .blocks, .with.registers, .without.registers]
        == ["__launch_bounds__(128, 1)", 1, 184, 40]'
    holds k.json '[.advice[] | [.steps, .ptxas.registers, .occupancy_percent, .condition]] == [[["limit none"], 40, 100, null]]'
    advice_works
    run -0 ptxlive explain min-blocks.ptx -k one
    contains "$(sed -n '/^== one/{n;p}' <<<"$output")" "The bound __launch_bounds__(128, 1) is why it has 184 registers"
    explained min-blocks.ptx -k none
    holds k.json '.bound_effect == null and .advice == []'
}

# bats test_tags=slow
@test "a bound that makes a kernel spill is named too, and raised" {
    sed 's/__global__ void/& __launch_bounds__(256, 4)/' "$EXPLAIN/launch-too-big.cu" >tight.cu
    explained tight.cu --arch sm_80
    holds k.json '.ptxas.spill_stores > 0 and .bound_effect.blocks == 4 and .bound_effect.without.spill_stores == 0'
    holds k.json '.advice[0].ptxas.spill_stores == 0'
    holds k.json 'any(.advice[], .bounds_only // empty; .ptxas.spill_stores == 0 and .ptxas.shared == 0 and .occupancy_percent == 37.5)'
    none_is_beaten
}

# bats test_tags=slow
@test "more registers come with the largest block that can still launch" {
    sed 's/__global__ void/& __maxnreg__(64)/' "$EXPLAIN/launch-too-big.cu" >capped.cu
    explained capped.cu --arch sm_80
    holds k.json 'any(.advice[], .bounds_only // empty; .ptxas.registers > 64 and .ptxas.spill_stores == 0
        and .condition == "a block has at most 768 threads")'
    sed 's/__global__ void/& __launch_bounds__(1024)/' "$EXPLAIN/launch-too-big.cu" >loose.cu
    explained loose.cu --arch sm_80 --block 256
    holds k.json 'any(.advice[], .bounds_only // empty; .steps[0] == "block 256" and .ptxas.spill_stores == 0
        and .ptxas.shared == 0 and .condition == "a block has at most 256 threads")'
}

# bats test_tags=slow
@test "making a kernel launch is a gain, whatever it spills" {
    compile "$EXPLAIN/launch-too-big.cu" -arch=sm_75
    explained launch-too-big.ptx --block 1024
    holds k.json 'all(.advice[]; .steps[0] == "block 1024" and .occupancy_percent_before == 0 and .occupancy_percent == 100)'
    holds k.json 'any(.advice[], .bounds_only // empty; .steps == ["block 1024"] and .ptxas.spill_stores > 64
        and .in_source == "__launch_bounds__(1024)")'
    advice_works
    explained launch-too-big.ptx --block 1024 --arch sm_90
    holds k.json 'all(.advice[]; .occupancy_percent == 50)'
}

@test "nothing is advised for a launch that registers do not prevent" {
    compile "$EXPLAIN/min-blocks.cu" -arch=sm_89
    run -0 ptxlive explain min-blocks.ptx -k one --block 256
    contains "$output" "No rewrite was tried: it is not registers that keep this block from launching"
}

# bats test_tags=slow
@test "another split of the pool ends the spills of a role" {
    compile "$EXPLAIN/roles.cu" -arch=sm_90a
    explained roles.ptx
    holds k.json '.ptxas.spill_stores > 0 and (.advice | length) == 1'
    holds k.json '.advice[0] | .ptxas.spill_stores == 0 and (.steps | length) == 1 and (.steps[0] | startswith("roles "))
        and (.in_source | contains("in place of 24"))'
    applied roles.ptx "$(jq -r '.advice[0].steps[0] | sub("56"; "72") | sub("224"; "216")' k.json)"
    holds out.json '.after.modules[0].functions[0].ptxas.spill_stores == 0'
    advice_works
}

@test "making a kernel assemble is a gain: the largest block that does so is advised" {
    run -1 --separate-stderr ptxlive explain "$EXPLAIN/entry-limit.ptx" --json
    jq '.modules[0].functions[0]' <<<"$output" >k.json
    holds k.json '[.advice[] | [.steps, .ptxas.registers, .before, .occupancy_percent_before, .condition]]
        == [[["block 384"], 168, null, null, "a block has at most 384 threads"]]'
    holds k.json '.advice[0].in_source == "__launch_bounds__(384, 1)"'
    advice_works
}

# bats test_tags=slow
@test "the search climbs past one step of occupancy, and gives the same on any number of threads" {
    compile "$KERNELS/payload.cu"
    explained payload.ptx -j 1
    mv k.json one.json
    explained payload.ptx -j 4
    agree "$(<k.json)" "$(<one.json)"
    holds k.json '.occupancy.next.percent as $next | any(.advice[]; .occupancy_percent > $next and .ptxas.spill_stores == 0)'
    none_is_beaten
    advice_works
}

# bats test_tags=slow
@test "what rewrite would refuse is not advised" {
    compile "$EXPLAIN/min-blocks.cu" -arch=sm_89
    mkdir bin
    printf '#!/bin/sh\nexit 1\n' >bin/nvdisasm
    chmod +x bin/nvdisasm
    ln -s "$(command -v ptxas)" bin/ptxas
    sed 's/^\tmax\.f32 \(.*\);/\tmul.f32 \1;/; s/^\tfma\.rn\.f32 \(.*\), \(.*\), .*, \(.*\);/\tadd.f32 \1, \2, \3;/' min-blocks.ptx >loose.ptx
    explained loose.ptx -k one
    holds k.json '.advice != []'
    export PATH=$PWD/bin:$PATH CUDA_HOME=$PWD
    run ! ptxlive rewrite loose.ptx -k one -e "$(jq -r '.advice[0].steps[-1]' k.json)"
    explained loose.ptx -k one
    holds k.json '.rewrites_tried > 0 and .advice == [] and .bounds_only == null
        and (.advice_refused | contains("nvdisasm"))'
    run -0 ptxlive explain loose.ptx -k one
    contains "$output" "A gain was found, but"
}

# bats test_tags=slow
@test "Triton's kernels get Triton's words, and unknown dynamic shared memory is a condition" {
    compile "$EXPLAIN/min-blocks.cu" -arch=sm_89
    sed 's/^\.maxntid 128.*/.reqntid 128/; s/^\.minnctapersm 1/.maxnreg 255/
        s/^\.address_size 64/&\n.extern .shared .align 16 .b8 global_smem[];/
        s/^\tret;/\tst.shared.u32 [global_smem], 0;\n&/' min-blocks.ptx >triton.ptx
    explained triton.ptx -k one
    holds k.json '.source_language == "Triton" and .bound_effect.in_source == "maxnreg=255"'
    holds k.json 'all(.advice[]; (.in_source | contains("maxnreg")) and (.condition | test("at most [0-9]+ B of dynamic shared")))'
}

# bats test_tags=slow
@test "commands can be pasted, whatever the path holds" {
    compile "$EXPLAIN/min-blocks.cu" -arch=sm_89
    local name=$'-it\'s a\t$file\n\xff*.ptx'
    cp min-blocks.ptx "./$name"
    explained "./$name" -k one
    advice_works
}

# bats test_tags=slow
@test "--budget stops a ptxas that would never end, and says so" {
    compile "$KERNELS/payload.cu"
    wrapped_ptxas "sleep 3000"
    run -0 timeout 100 "$PTXLIVE" explain payload.ptx --ptxas ./ptxas --budget 2
    contains "$output" "The search was cut short by its budget"
    [[ $output != *"no gain worth having"* ]]
    explained payload.ptx --budget 0.001
    holds k.json '.search_cut_short == "budget" and .advice == [] and .live_at_peak != []'
}

# bats test_tags=slow
@test "--top explains only the worst kernels, and searches for no other" {
    compile "$CASES/local-memory/causes.cu"
    ptxlive report causes.ptx --top 2 --sort stack --json >report.json
    printf '#!/bin/sh\necho "$@" >>calls\nexec %q "$@"\n' "$(command -v ptxas)" >ptxas
    chmod +x ptxas
    explained causes.ptx --top 2 --sort stack --ptxas ./ptxas -j 1
    agree "$(jq -c '[.modules[].functions[].name]' all.json)" "$(jq -c '[.modules[].functions[].name]' report.json)"
    agree "$(grep -o -- '-e [^ ]*' calls | cut -c4- | sort -u)" "$(jq -r '.modules[].functions[].name' all.json | sort)"
    explained causes.ptx --top 1 -k spill -k k_sinf --no-ptxas
    holds all.json '[.modules[].functions[].name] == ["spill"]'
}

# bats test_tags=slow
@test "a pool is shared out by need, where two of three roles spill" {
    compile "$EXPLAIN/three-roles.cu" -arch=sm_90a
    explained three-roles.ptx
    holds k.json '[.roles[] | select(.spill_stores > 0)] | length == 2'
    holds k.json '.advice[0] | .ptxas.spill_stores == 0 and .ptxas.shared == 0 and (.steps | length) == 1'
    advice_works
}

# bats test_tags=slow
@test "budgets that hang get budgets that fit" {
    compile "$EXPLAIN/roles.cu" -arch=sm_90a -DP=72 -DC=240
    explained roles.ptx
    holds k.json '.advice[0] | .occupancy_percent_before == 0 and .ptxas.spill_stores == 0
        and (.steps[0] | split(" ")[1:] | map(tonumber) | .[0] + 2 * .[1] <= 504)'
    advice_works
    [[ $(ptxlive explain roles.ptx) =~ now\ +168\ +hangs ]]
}

# bats test_tags=slow
@test "ending a finding is a gain, and setmaxnreg that was ignored is brought to work" {
    sed 's/(384, 1)/(384)/' "$EXPLAIN/roles.cu" >ignored.cu
    explained ignored.cu --arch sm_90a
    holds k.json '.advice[0] | .cures == ["setmaxnreg-ignored"] and .ptxas.spill_stores == 0 and .ptxas.shared == 0
        and (.in_source | endswith("__launch_bounds__(384, 1)"))'
    advice_works
}

# bats test_tags=slow
@test "the bounds that are advised compile, and give the figures unless the advice says otherwise" {
    local advice words ran=0
    sed 's/__global__ void/& BOUND/' "$EXPLAIN/launch-too-big.cu" >bound.cu
    for bound in '__maxnreg__(48)' '__launch_bounds__(256,4)'; do
        sed "s/BOUND/$bound/" bound.cu >before.cu
        explained before.cu --arch sm_80
        holds k.json 'all(.advice[], .bounds_only // empty; .in_source | contains("no form") | not)'
        while read -r advice; do
            words=$(jq -r '[.in_source | scan("__[a-z_]+__\\([0-9, ]+\\)")] | join(" ")' <<<"$advice")
            [[ $advice == *"in place of"* || ${words%%(*} == "${bound%%(*}" ]] || words+=" $bound"
            sed "s/BOUND/$words/" bound.cu >after.cu
            ptxlive after.cu --arch sm_80 --json >after.json
            [[ $advice == *"expect other figures"* ]] ||
                agree "$(jq -c '.modules[0].functions[0].ptxas | del(.origin, .final)' after.json)" "$(jq -c .ptxas <<<"$advice")"
            ran=$((ran + 1))
        done < <(jq -c '.advice[], .bounds_only // empty' k.json)
    done
    ((ran >= 4))
}

# bats test_tags=slow
@test "-maxrregcount is named as the cause of spills, and a few fewer of them are no gain" {
    compile "$EXPLAIN/launch-too-big.cu" -arch=sm_80
    explained launch-too-big.ptx -Xptxas -maxrregcount=48
    holds k.json '.bound_effect | [.in_source, .with.registers, .without.registers, .without.spill_stores]
        == ["-maxrregcount=48", 48, 78, 0]'
    holds k.json 'all(.advice[]; .ptxas.spill_stores < .before.spill_stores or .occupancy_percent > .occupancy_percent_before)'
}

# bats test_tags=slow
@test "Warp's kernels get Warp's words" {
    sed 's/__global__ void wide/__global__ void __launch_bounds__(256, 4) wide_1f_cuda_kernel_forward/' \
        "$EXPLAIN/launch-too-big.cu" >warp.cu
    explained warp.cu --arch sm_80
    holds k.json '.source_language == "Warp" and .bound_effect.in_source == "launch_bounds=(256, 4)"
        and all(.advice[], .bounds_only // empty; .in_source | test("launch_bounds=.* in @wp.kernel") and (contains("__") | not))'
}

# bats test_tags=slow
@test "demote says which values to park, by name and line, or else by PTX line" {
    explained "$EXPLAIN/kept.cu" --arch sm_90
    holds k.json 'all(.advice[] | (.steps[] | capture("^demote (?<n>.*)").n | tonumber) as $n | .values + [$n];
        (.[:-1] | map(.count) | add) == .[-1]
        and (.[0] | .action == "park" and .name == "saved" and .source.line == 6))
        and all(.advice[], .bounds_only // empty; (.values == []) == (.steps | all(test("demote|remat") | not)))'
    [[ $(ptxlive explain "$EXPLAIN/kept.cu" --arch sm_90) =~ park\ [0-9]+\ values\ of\ saved,\ made\ at\ kept.cu:6 ]]
    compile "$EXPLAIN/kept.cu"
    explained kept.ptx
    holds k.json 'all(.advice[].values[]; .name == null and .source == null)'
    loads=$(sed -n "$(jq -r '.advice[0].values[] | "\(.line)p"' k.json)" kept.ptx | grep -c ld.global)
    ((loads >= 10))
}

# bats test_tags=slow
@test "the progress line tells the search from the measuring" {
    compile "$SAMPLES/rotate.cu"
    printf '#!/bin/sh\nsleep 0.6\nexec ptxas "$@"\n' >slow-ptxas
    chmod +x slow-ptxas
    TERM=xterm script -qec "'$PTXLIVE' explain rotate.ptx --ptxas ./slow-ptxas" /dev/null </dev/null | tr '\r' '\n' >shown
    contains "$(<shown)" "ptxlive: measuring modules, 0 of 1 done"
    grep -Eq '^ptxlive: searching for advice, [0-9]+ rewrites? tried, [0-9]+ s' shown
}

@test "steps that only a timing can judge are named with their change in the source, and no gain" {
    cat >sum.cu <<'CUDA'
__global__ void sum(float *out, const float *in, int n) {
    float total = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < n; i += 32)
        total += in[i];
    out[threadIdx.x] = total;
}
CUDA
    nvcc -arch=sm_90 -ptx sum.cu
    run -0 ptxlive explain sum.ptx
    contains "$output" "For \`tune\` to time (these were not tried)"
    contains "$output" "in CUDA: #pragma unroll 4"
    ptxlive explain sum.ptx --json >out.json
    valid out.json
    holds out.json '.. | objects | select(has("worth_timing")) | .advice == [] and any(.worth_timing[]; .step == "unroll 4")'
}
