#!/usr/bin/env bats
# A replay never changes the program's results. On the simulated GPU; tests/gpu has a real one.
# shellcheck disable=SC2154 # run sets stderr
load helpers
load mock

# with_variable NAME DECLARATION leaves NAME.ptx, whose kernel k writes that variable.
with_variable() {
    kernel "$1.ptx" <<<"st.global.u32 [${2##* }], %r1;"
    sed -i "3a $2;" "$1.ptx"
}

prepare() {
    use_mock_gpu
    kernel same.ptx </dev/null
    variant wrong
}

# bench_with STATUS WORD... times same.ptx, and wrong.ptx if the status is 1, at the first launch of k.
bench_with() {
    local inputs=(same.ptx)
    (($1 == 0)) || inputs+=(wrong.ptx)
    run "-$1" --separate-stderr ptxlive bench "${inputs[@]}" -k k --launch 1 -- program "${@:2}"
}

# The program's output in its last run.
last_output() {
    grep -v '^\(ptxlive\|wrong.ptx\):' <<<"$stderr" | tac | sed '/^the program starts/q' | tac
}

# replays WORD... checks that both inputs are judged rightly, and the program prints what it does alone.
replays() {
    bench_with 1 "$@" results
    agree "$(last_output)" "$(program "$@" results)"
    grep -E '^same.ptx .* identical$' <<<"$output"
    grep -E '^wrong.ptx .* DIFFER$' <<<"$output"
}

# is_refused REASON WORD... checks that the program goes on, too.
is_refused() {
    bench_with 1 "${@:2}" results
    contains "$stderr" "$1"
    agree "$(last_output)" "$(program "${@:2}" results)"
}

# is_ended WORD...
is_ended() {
    bench_with 1 "$@" results
    contains "$stderr" "cannot be told apart"
    [[ $(last_output) != *counted* ]]
}

@test "memory of every kind is restored, though nothing points into it" {
    prepare
    replays far:pinned k:32 far:managed other:32
    replays far:pinned capture other:32 k:32 end graph:2
    for memory in managed registered shared exported; do
        replays far:$memory k:32
    done
}

# bats test_tags=slow
@test "the variables of other modules and libraries are restored" {
    prepare
    with_variable other '.global .u32 counters'
    with_variable managed '.global .attribute(.managed) .u32 counters'
    sed -i 's/entry k/entry make/' other.ptx managed.ptx
    replays address=leaked load:other.ptx far:counters k:32
    # The second of two variables of one name, in a library that only a launch has loaded.
    replays address=leaked load:other.ptx by=library load:other.ptx make:32 far:counters k:32
    replays address=leaked by=library load:managed.ptx make:32 far:counters k:32
    replays address=leaked stray:other.ptx load:other.ptx unload by=library load:other.ptx make:32 unload k:32
}

@test "stops load no library, and leave nothing behind for the next" {
    prepare
    with_variable other '.global .u32 counters'
    sed 's/entry k/entry idle/' other.ptx >idle.ptx
    local words=(by=library load:idle.ptx load:idle.ptx find:idle load:other.ptx fill:device:12 far:pinned
        k:32 address=leaked far:counters grid=64 k:64 grid=999 k:128 results usage)
    MOCK_MEMORY_MB=36 run -0 --separate-stderr ptxlive bench other.ptx -- program "${words[@]}"
    same "$(grep -c '^other.ptx .* identical$' <<<"$output")" 3
    agree "$(last_output | grep -v 'read for')" "$(program "${words[@]}" | grep -v 'read for')"
}

@test "a variant's writes to a variable of several chunks are compared and undone" {
    prepare
    kernel same.ptx <<<'st.global.u32 [mock_counter], %r1;'
    sed -i '3a .global .u32 mock_counter[100001] = {7};' same.ptx
    sed 's/mock_counter/renamed/' same.ptx >wrong.ptx
    replays load:same.ptx times=2 k:32
    contains "$stderr" "byte 400000 of mock_counter"
}

# bats test_tags=slow
@test "the device heap is restored, even once its user is unloaded, unless it cannot be found" {
    prepare
    cp "$CASES/replay/other-module-setup.cu" heap.cu
    compile heap.cu
    replays load:heap.ptx far:heap k:32
    replays load:heap.ptx far:heap unload k:32
    replays load:heap.ptx k:32
    is_refused "too little of the device heap (malloc) is free" load:heap.ptx fill:heap:3 far:heap k:32
    run -1 ptxlive bench heap.ptx -k make -- program load:heap.ptx _Z4makePPib:32
    contains "$output" "it calls malloc or free, which cannot be undone in the device heap (heap.ptx:"
    sed 's/call.uni.*retval0.*/mov.u64 %rd1, 0; \/*/; s/^\t);/*\//' heap.ptx >edited.ptx
    run -1 ptxlive bench edited.ptx -k make -- program load:heap.ptx _Z4makePPib:32
    contains "$output" "it calls malloc or free, which cannot be undone in the device heap"
    replays by=library load:heap.ptx find:_Z4makePPib by=data load:same.ptx k:32
    replays load:heap.ptx reset k:32
    ptxas -arch=sm_90 heap.ptx -o heap.cubin
    is_refused "code on another GPU or in another context calls malloc" elsewhere:heap.cubin k:32
}

# bats test_tags=slow
@test "a kernel that calls into another object is refused if the program has a surface" {
    use_mock_gpu
    echo '__device__ int f(int n) { return n + 1; }' >callee.cu
    echo '__device__ int f(int); extern "C" __global__ void k(int *a, int *, int n) { *a = f(n); }' >same.cu
    for name in same callee; do nvcc -arch=sm_90 -rdc=true -fatbin $name.cu -o $name.fatbin; done
    nvcc -arch=sm_90 -dlink -fatbin same.fatbin callee.fatbin -o linked.fatbin
    compile same.cu -rdc=true
    bench_with 0 load:linked.fatbin+same.fatbin+callee.fatbin k:32
    run -1 ptxlive bench same.ptx -- program surface load:linked.fatbin+same.fatbin+callee.fatbin k:32
    contains "$output" "may write to one of the program's surfaces"
}

# bats test_tags=slow
@test "copies go to the host when the GPU is full" {
    prepare
    MOCK_MEMORY_MB=64 replays fill:device:42 k:32
    MOCK_MEMORY_MB=64 MOCK_PINNED_MB=16 is_refused "too little free memory to save" fill:device:42 k:32
    MOCK_MEMORY_MB=64 MOCK_PINNED_MB=16 replays hog:42 k:32
}

# bats test_tags=slow
@test "a timed run reads no host memory, even if others' copies must make way on the GPU" {
    prepare
    for order in "fill:device:26 k:32" "k:32 fill:device:26"; do
        # shellcheck disable=SC2086 # a list of words
        MOCK_MEMORY_MB=64 run -0 --separate-stderr ptxlive bench same.ptx --launch 2 -- \
            program ints=131072 fill:pinned:2 $order k:32 usage results
        contains "$(last_output)" $'read for a run: 0 KB\nk counted 2\n'
    done
    # Here they have no place there.
    MOCK_MEMORY_MB=10 bench_with 0 ints=131072 k:32 usage results
    contains "$(last_output)" $'read for a run: 512 KB\nk counted 1\n'
}

# bats test_tags=slow
@test "the GPU is not made to touch more managed memory than it has room for" {
    prepare
    MOCK_MEMORY_MB=40 replays fill:managed:41 far:managed in=managed k:32
    MOCK_MEMORY_MB=40 bench_with 0 fill:managed:41 far:managed k:32 usage
    contains "$(last_output)" "managed memory touched: 0 MB"
    MOCK_MEMORY_MB=40 bench_with 0 fill:managed:4 k:32 usage
    contains "$(last_output)" "managed memory touched: 4 MB"
}

# bats test_tags=slow
@test "what another thread writes elsewhere is kept, whenever it writes" {
    prepare
    replays writer:pinned far:pinned k:32 writes
    replays when=1 writer:managed far:pinned k:32 writes
    for when in load 2 40; do
        replays when=$when writer:pinned k:32 writes
    done
}

@test "another writer where the kernel writes is refused, and the program goes on" {
    prepare
    is_refused "another thread or process is writing" in=pinned writer:argument k:32 writes
    is_refused "another thread or process is writing" writer:shared k:32 writes
    is_refused "another thread or process is writing" far:pinned when=load writer:beside k:32 writes
    replays when=load writer:shared k:32 writes
}

# bats test_tags=slow
@test "a program whose memory may be wrong does not go on" {
    prepare
    is_ended far:pinned when=1 writer:beside k:32 writes
    is_ended when=1 writer:shared k:32 writes
    # The scheduler decides whether these are noticed in time.
    for words in "writer:beside" "deaf=1 writer:pinned"; do
        # shellcheck disable=SC2086 # a list of words
        bench_with 1 far:pinned $words k:32 writes results
        [[ $(last_output) != *counted* || $(last_output) == *$'lost 0\npinned counted 1\nk counted 1\n'* ]]
    done
}
