# Loaded by the tests that run rewritten kernels.
load ../commands/helpers

needs_gpu() {
    nvidia-smi -L >/dev/null 2>&1 || skip "there is no GPU"
    ARCH=sm_$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader -i 0 | tr -d .)
    LAUNCH=$TEST_CACHE/launch
    export ARCH LAUNCH PTXLIVE
    once "$LAUNCH" nvcc -O2 "$ROOT/tests/gpu/launch.c" -o "$LAUNCH"
}

# launch_shapes FOLDER KERNEL [WRAPPER...] compares the folder's cubins with its original, with loop
# counts of 0, 1 and others, in blocks that are partial, 2-D and 3-D.
launch_shapes() {
    local shape
    for shape in "100 0" "128 1" "9,7 6" "4,5,3 13" "96 37"; do
        "${@:3}" "$LAUNCH" 0 "$2" 3 "${shape% *}" "f:65536 f:65536 i:65536:0:999 ${shape#* } t:64" \
            "$1/original.cubin" "$1"/[0-9]*.cubin >"$1/log" 2>&1 && continue
        echo "$2 in blocks of ${shape% *}, n = ${shape#* }:"
        grep -v ' same ' "$1/log" | head -n 20
        grep -o '[^ ]*[0-9]\.cubin\( DIFF\|:\)' "$1/log" | head -n 3 | sed 's/cubin.*/steps/' | xargs -r tail -n +1
        return 1
    done
}
export -f launch_shapes
