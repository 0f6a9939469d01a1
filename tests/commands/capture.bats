#!/usr/bin/env bats
# capture, with the real NVRTC and a program that only pretends to have a GPU.
load helpers
load mock

@test "loaded PTX is saved with its launches, which report then uses" {
    use_mock_gpu
    kernel loaded.ptx <<<'st.global.u32 [%rd1], %r1;'
    run -0 ptxlive capture -o deep/saved -- program load:loaded.ptx k:96 k:64 k:96 exit:4
    contains "$output" "k  3 launches: 4 x 96; 4 x 64"
    contains "$output" "the program ended with exit code 4"
    cmp loaded.ptx deep/saved/k.ptx
    ptxlive report deep/saved --json >out.json
    holds out.json '.modules[0].functions[0].occupancy | .block == 96 and .block_source == "metadata"'
}

@test "a second capture overwrites no edit, and repeats no file" {
    use_mock_gpu
    kernel loaded.ptx <<<''
    ptxlive capture -o saved -- program load:loaded.ptx load:loaded.ptx k:32
    ptxlive capture -o saved -- program load:loaded.ptx k:32
    same "$(echo saved/*)" "saved/k.json saved/k.ptx"
    echo '// mine' >>saved/k.ptx
    ptxlive capture -o saved -- program load:loaded.ptx k:32
    same "$(tail -n 1 saved/k.ptx)" "// mine"
    cmp loaded.ptx saved/k-2.ptx
}

@test "PTX is found in a fat binary and in Triton's cache, and its absence is said" {
    use_mock_gpu
    mkdir -p cache/hash
    kernel cache/hash/k.ptx <<<'st.global.u32 [%rd1], %r1;'
    echo '{"num_warps": 2, "shared": 512}' >cache/hash/k.json
    ptxas -arch=sm_90 cache/hash/k.ptx -o cache/hash/k.cubin
    nvcc -arch=sm_90 -fatbin "$SAMPLES/gather.cu" -o gather.fatbin
    local run=(program load:cache/hash/k.cubin k:64 load:gather.fatbin gather:32)
    TRITON_CACHE_DIR=cache ptxlive capture -o saved --json -- "${run[@]}" >out.json
    holds out.json '[.captured[] | [.origin, .file]] == [["triton", "saved/k.ptx"], ["binary", "saved/gather.ptx"]]'
    holds saved/k.json '.shared == 512 and .kernels[0].launches == 1'
    run -0 ptxlive capture -o other -- "${run[@]}"
    contains "$output" "Only machine code passed by"
    contains "$output" "k  1 launch: 4 x 64"
    run -1 ptxlive capture -o other -- true
    contains "$output" "never used CUDA"
}

@test "what NVRTC is given is saved, and explain names its lines" {
    use_mock_gpu
    local nvrtc source
    nvrtc=$(find "$(dirname "$(realpath "$(command -v nvcc)")")"/../lib*/ -name 'libnvrtc.so.*' | head -n 1)
    [[ $nvrtc ]] || skip "there is no NVRTC"
    source=$'#include "helper.h"\nextern "C" __global__ void wave(double *x) {\n    *x = sin(*x) + twice(*x);\n}\n'
    # NVRTC must not see the mock driver.
    # shellcheck disable=SC2016 # for the inner shell
    ptxlive capture -o saved --json -- sh -c 'LD_LIBRARY_PATH= jit "$@" && program load:made.cubin wave:128' - \
        "$nvrtc" "$source" made.cubin -arch=sm_90 --maxrregcount=40 >out.json
    holds out.json '.captured[0] | .origin == "nvrtc" and .options == ["-arch=sm_90", "--maxrregcount=40"] and .kernels[0].launches == 1'
    holds saved/wave.json '.ptx_options | test("maxrregcount=40")'
    same "$(<saved/wave.nvrtc.cu)" "${source%$'\n'}"
    grep -q twice saved/wave.helper.h
    LD_LIBRARY_PATH='' jit "$nvrtc" "$source" alone.cubin -arch=sm_90 --maxrregcount=40
    cmp made.cubin alone.cubin
    # Linked to NVRTC, and with all symbols bound at the start, as distributions build programs.
    cc "$ROOT/tests/mock/jit.c" -o linked -Wl,-z,now,--no-as-needed,-rpath,"${nvrtc%/*}" "$nvrtc" -DLINKED
    ptxlive capture -o also -- env LD_LIBRARY_PATH= ./linked "$nvrtc" "$source" made.cubin -arch=sm_90
    cmp {saved,also}/wave.nvrtc.cu
    mv saved moved
    run -0 ptxlive explain moved -k wave
    contains "$output" "wave.nvrtc.cu:3"
    contains "$output" "*x = sin(*x)"
}
