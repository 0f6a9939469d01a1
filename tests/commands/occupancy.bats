#!/usr/bin/env bats
load helpers

@test "the calculator on sm_10: registers bind, and 100% needs 10 of them and 96 blocks" {
    local call=(occupancy --arch sm_10 --registers 24 --block 128 --shared 1636 --grid 20 --sms 16)
    ptxlive "${call[@]}" --json >out.json
    holds out.json '.command == "occupancy" and .basis == "given" and (.percent | floor) == 33
        and [.limits | .warps, .registers, .shared] == [6, 2, 8] and .limited_by == ["registers"]
        and .best == {registers: 10, percent: 100} and .grid.too_small and .grid.blocks_to_fill == 32'
    run -0 ptxlive "${call[@]}"
    contains "$output" "100% needs 10 registers, and 96 blocks on 16 SMs"
    contains "$output" "too small"
}

@test "the calculator on sm_13: shared memory binds, and registers are free to use" {
    ptxlive occupancy --arch sm_13 --registers 31 --block 64 --shared 2096 --json >out.json
    holds out.json '.blocks_per_sm == 6 and .limited_by == ["shared"] and .max_registers == 40
        and .next == {shared: 2048, percent: 50}'
}

@test "a block that is too small is told to grow" {
    ptxlive occupancy --arch sm_90 --registers 16 --block 32 --json >out.json
    holds out.json '.limited_by == ["blocks"] and .next == {block: 64, percent: 100}'
}

@test "a launch that cannot run is said to be so" {
    for launch in "128 --block 1024" "300 --block 32" "8 --block 33,32" "8 --block 1,1,128" \
        "8 --block 32 --shared 300000"; do
        # shellcheck disable=SC2086 # several arguments
        run -0 ptxlive occupancy --arch sm_90 --registers $launch
        contains "$output" "cannot run"
    done
}

@test "a wrong call of the calculator exits 2" {
    run -2 ptxlive occupancy --arch sm_90 --block 32
    run -2 ptxlive occupancy --arch sm_91 --registers 8 --block 32
    run -2 ptxlive occupancy --arch sm_90 --registers 8 --block 0
    run -2 ptxlive occupancy --arch sm_90 --registers 8 --block 32 --grid 4
}

@test "registers are rounded up before blocks are counted" {
    ptxlive "$CASES/reported/occupancy-reg-rounding.ptx" --block 128 --json >out.json
    holds out.json '.modules[0].functions[0] | .ptxas.registers == 42
        and .occupancy.blocks_per_sm == 10 and .occupancy.basis == "ptxas"'
}

@test "the block size comes from the option, then the directive, then an assumption" {
    kernel free.ptx </dev/null
    kernel bound.ptx ".maxntid 16, 4" </dev/null
    block() { ptxlive --json "$@" | jq -c '.modules[0].functions[0].occupancy | [.block, .block_source, .cannot_run]'; }
    same "$(block free.ptx)" '[256,"assumed",null]'
    same "$(block bound.ptx)" '[64,"directive",null]'
    same "$(block bound.ptx --block 4,4,2)" '[32,"option",null]'
    contains "$(block bound.ptx --block 128)" "allows at most 64 threads"
}

@test "static and dynamic shared memory both count" {
    ptxlive "$CASES/reported/ptxas-v-fields.ptx" --dynamic-shared 50000 --json >out.json
    holds out.json '.modules[0].functions[1].occupancy | .shared == 50512 and .limited_by == ["shared"]'
}
