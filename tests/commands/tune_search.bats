#!/usr/bin/env bats
# What `tune` spends its budget on and what it keeps, and `bench` with steps, on the simulated GPU.
load helpers
load mock

# copier NAME... writes a fat binary for each, whose kernel has a load and a store.
copier() {
    local name
    for name in "$@"; do
        kernel "$name.ptx" <<<'ld.global.u32 %r2, [%rd2]; st.global.u32 [%rd1], %r2;'
        sed -i "s/entry k/entry $name/" "$name.ptx"
        nvcc -arch=sm_90 -fatbin "$name.ptx"
    done
}

# bats test_tags=slow
@test "a cache hint stays only if the kernels together gain from it" {
    use_mock_gpu
    copier k j
    local words=(load:k.fatbin grid=300 hinted=0.8 k:1024 load:j.fatbin hinted=1)
    ptxlive tune -k k --budget 600 --json -- program "${words[@]}" after-hinted=1.05 j:1024 >out.json
    holds out.json '.kernels[] | select(.name == "k") | .steps - ["block 1024"] | length == 2 and index("cache stores streaming")'
    ptxlive tune -k k --budget 600 --json -- program "${words[@]}" after-hinted=1.2 j:1024 >out.json
    holds out.json '.kernels[] | select(.name == "k") | (.steps - ["block 1024"] | length == 1 and (.[0] | test("^coarsen 2"))) and
        any(.tuning.variants[]; .passed_over // "" | test("no cache hint"))'
}

# bats test_tags=slow
@test "a long kernel gets one run for each loser, and few finalists" {
    use_mock_gpu
    copier k
    ptxlive tune --budget 600 --json -- program load:k.fatbin us=9000000 hinted=0.5 k:1024 >out.json
    valid out.json
    holds out.json '.kernels[0] | .steps == ["cache stores streaming"] and (.speedup - 2 | fabs) < 0.03'
    holds out.json '.kernels[0].tuning | .rounds < 9 and (.variants | length) <= 3 and all(.search.trials[]; .runs <= 1 or .speedup > 1.5)'
}

# bats test_tags=slow
@test "a short kernel keeps a gain that the timer all but hides" {
    use_mock_gpu
    copier k
    ptxlive tune --budget 600 --json -- program load:k.fatbin us=2.2 hinted=0.92 times=50 k:1024 >out.json
    holds out.json '.kernels[0] | .steps == ["cache stores streaming"] and (.speedup - 1 / 0.92 | fabs) < 0.01'
}

@test "a kernel that is far slower in the program than in a replay is named as such" {
    use_mock_gpu
    kernel k.ptx <<<'.shared .u32 s; st.volatile.shared.u32 [s], %r1; st.global.u32 [%rd1], %r1;'
    ptxlive tune --budget 0.01 --json -- program load:k.ptx shared=1 outside=10 k:1024 >out.json
    holds out.json '.kernels[0].reason | test("takes 1.0. ms in the program but 10. us in a replay")'
}

@test "bench times whole runs with steps and without" {
    use_mock_gpu
    tunable k j
    local words=(load:k.fatbin times=3 k:128 j:128)
    ptxlive bench -e 'kernel k' -e 'block 128' -e 'local to shared' --json -- program "${words[@]}" >out.json
    valid out.json
    holds out.json '[.kernels[] | [.name, .rewritten, (.kernel_time.speedup * 10 | round)]] | sort == [["j", false, 10], ["k", true, 20]]'
    holds out.json '(.gpu_time.speedup - 4 / 3 | fabs) < 0.01'
    run -1 ptxlive bench -e 'kernel nothing' -e nounroll -- program "${words[@]}"
    contains "$output" "kernel nothing never matched"
    contains "$output" "All kernels together: 60"
    run -1 ptxlive bench -e 'block 128' -e 'local to shared' -- program mishap=faults "${words[@]}" results
    contains "$output" "with the steps, the program ended with exit code 1"
    run -2 ptxlive bench k.ptx -e nounroll -- program "${words[@]}"
    run -2 ptxlive bench --launch 1 -e nounroll -- program "${words[@]}"
}
