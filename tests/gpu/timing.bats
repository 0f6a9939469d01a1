#!/usr/bin/env bats
# bench, tune and capture, in real programs.
# bats file_tags=slow
load gpu

needs_program() {
    needs_gpu
    APP=$TEST_CACHE/launches
    once "$APP" nvcc -arch="$ARCH" "$ROOT/tests/gpu/launches.cu" -o "$APP"
    once "$APP.ptx" nvcc -arch="$ARCH" -ptx "$ROOT/tests/gpu/launches.cu" -o "$APP.ptx"
    cp "$APP.ptx" same.ptx
    sed 's/0f40400000/0f40800000/' same.ptx >wrong.ptx
}

# always_prints TEXT checks that the program, which bench may run more than once, printed that each time.
always_prints() {
    local printed
    # shellcheck disable=SC2154 # run sets it
    printed=$(grep -v '^\(ptxlive\|[a-z]*\.ptx\):' <<<"$stderr")$'\n'
    contains "$printed" "$1"
    [[ $stderr != *"so it ends here"* ]]
    same "${printed//"$1"$'\n'/}" ""
}

# replays KERNEL PROGRAM... checks that same.ptx passes, that wrong.ptx is caught, and that the
# program prints what it prints alone.
replays() {
    run -1 --separate-stderr ptxlive bench same.ptx wrong.ptx -k "$1" -- "${@:2}"
    always_prints "$("${@:2}")"
    grep -E '^same.ptx .* none .* identical$' <<<"$output"
    grep -E '^wrong.ptx .* DIFFER$' <<<"$output"
}

# is_refused REASON KERNEL ARGUMENT...
is_refused() {
    run -1 --separate-stderr ptxlive bench same.ptx -k "$2" -- "$APP" "${@:3}"
    contains "$stderr" "cannot be replayed"
    contains "$stderr" "$1"
    always_prints "$("$APP" "${@:3}")"
}

# edit_plain FILE PTX puts instructions at the start of the kernel `plain`.
edit_plain() {
    awk -v code="$2" '/entry plain/ { inside = 1 } inside && /ld.param/ { print code; inside = 0 } 1' same.ptx >"$1"
}

@test "bench restores each kind of memory" {
    needs_program
    for memory in device pooled pinned managed registered; do
        replays nested "$APP" nested $memory
    done
}

@test "bench handles textures, variables, function pointers and printf" {
    needs_program
    for kernel in textured variables pointers prints; do
        replays $kernel "$APP" $kernel
    done
}

@test "a variable that the PTX names otherwise is still restored" {
    needs_program
    sed 's/calls/renamed/' same.ptx >renamed.ptx
    run -1 --separate-stderr ptxlive bench renamed.ptx -k variables -- "$APP" variables
    contains "$output$stderr" "from byte 0 of calls"
    always_prints "$("$APP" variables)"
}

@test "bench handles dynamic shared memory and launch attributes" {
    needs_program
    replays dynamic "$APP" dynamic
    replays cooperative "$APP" cooperative
    ((${ARCH#sm_} < 90)) || replays clustered "$APP" clustered
}

@test "bench undoes nothing that another thread does" {
    needs_program
    replays plain "$APP" threaded
    for memory in device pinned managed; do
        replays plain "$APP" loaded $memory
    done
}

@test "bench replays a kernel that runs only in a graph" {
    needs_program
    replays plain "$APP" graph
}

@test "bench replays a program that fills the GPU" {
    needs_program
    replays plain "$APP" crowded
}

# build_case NAME SOURCE... leaves the program NAME, and NAME.ptx of its own source.
build_case() {
    needs_gpu
    nvcc -arch="$ARCH" "$CASES/replay/$1.cu" "${@:2}" -o "$1"
    nvcc -arch="$ARCH" -ptx "$CASES/replay/$1.cu" -o "$1.ptx"
}

@test "memory is restored though the kernel's pointer lies outside it" {
    build_case offset-pointer
    for memory in managed pinned; do
        for view in plain halo reverse; do
            run -0 --separate-stderr ptxlive bench offset-pointer.ptx -k add_one -- ./offset-pointer $memory $view
            always_prints 'result: cudaSuccess, p[0] = 1, p[n-1] = 1'
        done
    done
}

@test "another module's variable is restored, and so is the device heap" {
    build_case other-module "$CASES/replay/other-module-setup.cu"
    for place in heap variable; do
        run -0 --separate-stderr ptxlive bench other-module.ptx -k add_one -- ./other-module $place
        always_prints 'result: cudaSuccess, counter = 1'
    done
}

@test "a replay leaves the device heap's size open until its first use, and its room as it was" {
    needs_gpu
    nvcc -arch="$ARCH" "$ROOT/tests/gpu/programs/heap.cu" -o app
    nvcc -arch="$ARCH" -ptx "$ROOT/tests/gpu/programs/heap.cu" -o same.ptx
    sed 's/0f40400000/0f40800000/' same.ptx >wrong.ptx
    replays before ./app 50000000 1000
    replays inside ./app 50000000 1000
    replays inside ./app 1000000000 1000000
    run -1 --separate-stderr ptxlive bench same.ptx -k inside -- ./app 50000000 30000000
    contains "$stderr" "too little of the device heap (malloc) is free"
    always_prints "$(./app 50000000 30000000)"
}

@test "--launch picks the launch" {
    needs_program
    run -0 ptxlive bench same.ptx -k plain --launch 2 -- "$APP"
    contains "$output" "launch 2 of 3, 32 x 128"
    run -1 ptxlive bench same.ptx -k plain --launch 4 -- "$APP"
    contains "$output" "launched plain 3 times"
}

@test "what cannot be replayed is refused by name, and the program goes on" {
    needs_program
    is_refused "surface" surface surface
    is_refused "another thread or process is writing" plain fed
    sed 's/plain_param_0$/&, .param .u32 more/' same.ptx >longer.ptx
    run -1 ptxlive bench longer.ptx same.ptx -k plain -- "$APP"
    contains "$output" "parameters do not match"
    grep -E '^same.ptx .* identical$' <<<"$output"
}

@test "a kernel that differs from itself needs a tolerance" {
    needs_program
    run -1 ptxlive bench same.ptx -k atomics -- "$APP" atomics
    contains "$output" "differs from itself"
    run -1 ptxlive bench same.ptx wrong.ptx -k atomics --tolerance 1e-3 -- "$APP" atomics
    grep -E '^same.ptx .* within ' <<<"$output"
    grep -E '^wrong.ptx .* DIFFER$' <<<"$output"
}

@test "a variant that faults or hangs costs no other result" {
    needs_program
    edit_plain faults.ptx '{ .reg .b64 at; mov.b64 at, 8; st.global.u32 [at], 1; }'
    edit_plain hangs.ptx '{ .reg .b64 now; .reg .b64 end; .reg .pred early; mov.u64 end, %globaltimer; add.u64 end, end, 8000000000; WAIT: mov.u64 now, %globaltimer; setp.lt.u64 early, now, end; @early bra WAIT; }'
    run -1 ptxlive bench faults.ptx same.ptx hangs.ptx -k plain -- "$APP"
    grep -E '^faults.ptx .* faulted$' <<<"$output"
    grep -E '^hangs.ptx .* timed-out$' <<<"$output"
    grep -E '^same.ptx .* identical$' <<<"$output"
    contains "$output" "the program is started again"
    contains "$output" "$("$APP")"
}

@test "a block bound from tune covers the later launches" {
    needs_program
    run -0 ptxlive tune same.ptx -k grows -o tuned.steps --budget 15 -- "$APP" grows
    grep -x 'block 512' tuned.steps
    ptxlive build -f tuned.steps nvcc -arch="$ARCH" "$ROOT/tests/gpu/launches.cu" -o tuned
    agree "$(./tuned grows)" "$("$APP" grows)"
}

# ran_as_saved FOLDER KERNEL checks that the figures come from a saved cubin, and leaves report.json.
ran_as_saved() {
    ptxlive report "$1" -k "$2" --json >report.json
    holds report.json 'all(.modules[].functions[]; .ptxas.origin == "binary" and .occupancy.block_source != "assumed")'
}

@test "capture saves a program's own PTX, or says that there is none" {
    needs_program
    run -0 ptxlive capture -o saved -- "$APP"
    contains "$output" "plain  3 launches"
    ptxlive bench saved -k plain -- "$APP"
    nvcc -gencode "arch=compute_${ARCH#sm_},code=$ARCH" "$ROOT/tests/gpu/launches.cu" -o bare
    run -0 ptxlive capture -o none -- ./bare
    contains "$output" "Only machine code passed by"
    for folder in saved none; do ran_as_saved "$folder" plain; done
    nvcc -gencode "arch=compute_${ARCH#sm_},code=compute_${ARCH#sm_}" "$ROOT/tests/gpu/launches.cu" -o jitted
    ptxlive capture -o jit -- ./jitted
    ran_as_saved jit plain
    ptxlive bench jit -k plain --json -- ./jitted >bench.json
    holds bench.json ".variants[0].registers == $(jq '.modules[0].functions[0].ptxas.registers' report.json)"
}

@test "a CuPy kernel is captured with its source, explained and replayed" {
    needs_gpu
    python3 -c 'import cupy' || skip "there is no CuPy"
    local program=(python3 "$SAMPLES/wave.py")
    "${program[@]}" # fills its cache
    ptxlive capture -o saved -- "${program[@]}"
    ran_as_saved saved wave
    run -0 ptxlive explain saved -k wave
    contains "$output" "wave.nvrtc.cu:3"
    cp saved/wave.ptx same.ptx
    sed 's/0d4008000000000000/0d4010000000000000/' same.ptx >wrong.ptx
    replays wave "${program[@]}"
}

@test "a Triton kernel is captured and replayed in PyTorch's pools" {
    needs_gpu
    python3 -c 'import triton' || skip "there is no Triton"
    local program=(python3 "$ROOT/tests/gpu/shift.py")
    ptxlive capture -o saved -- "${program[@]}"
    ran_as_saved saved shift
    ptxlive rewrite saved -k shift --json >out.json
    holds out.json '.before.modules[0].functions[0].reassembly.same'
    cp saved/shift.ptx same.ptx
    sed 's/0f40400000/0f40800000/' same.ptx >wrong.ptx
    for allocator in backend:native expandable_segments:True backend:cudaMallocAsync; do
        PYTORCH_CUDA_ALLOC_CONF=$allocator replays shift "${program[@]}"
    done
}
