#!/usr/bin/env bats
# tune with no input, and run, in real programs of each kind.
# bats file_tags=slow
# shellcheck disable=SC2154 # run sets stderr
load gpu

PROGRAMS=$ROOT/tests/gpu/programs

results_in() { grep '^result' <<<"$1"; }
clock_in() { sed -n 's/^\(mean us:\|clock\) //p' <<<"$1"; }

# no_slower BEFORE AFTER allows for the noise between two runs.
no_slower() {
    awk -v before="$(clock_in "$1")" -v after="$(clock_in "$2")" \
        'BEGIN { print before, "->", after; exit !(after > 0 && after < 1.05 * before) }'
}

# two_lines KERNEL-PATTERN PROGRAM... checks that such a kernel is searched, and that the tuned program
# prints the same results. It leaves out.json.
two_lines() {
    local alone tuned
    ptxlive tune -o app.steps --budget "${BUDGET:-12}" --json -- "${@:2}" >out.json 2>said || { tail said && false; }
    jq -c '.kernels[] | select(.share > 0.01) | [.name[:50], .share, .outcome, .speedup, .reason]' out.json
    holds out.json "any(.kernels[]; (.demangled | test(\"$1\")) and .tuning != null)"
    holds out.json 'all(.kernels[]; .tuning.program_run.verdict != "not-run")'
    alone=$("${@:2}")
    same "$(results_in "$(<said)" | sort -u)" "$(results_in "$alone" | sort -u)"
    tuned=$(ptxlive run -f app.steps -- "${@:2}")
    agree "$(results_in "$tuned")" "$(results_in "$alone")"
    no_slower "$alone" "$tuned"
}

# several [NVCC-FLAG]... builds ./app.
several() {
    needs_gpu
    nvcc -arch="$ARCH" "$@" "$PROGRAMS"/several{,_callee}.cu -o app
}

framework() {
    needs_gpu
    python3 -c "import $1" || skip "there is no $1"
    export TRITON_CACHE_DIR=$PWD/triton TORCHINDUCTOR_CACHE_DIR=$PWD/inductor
}

@test "an nvcc program with several kernels gets faster, and a larger block still launches" {
    several
    two_lines histogram ./app
    holds out.json '.gpu_time.speedup > 1.05'
    run -0 --separate-stderr ptxlive run -e 'kernel histogram' -e 'block 128' -e 'local to shared' -- ./app wide
    contains "$stderr" "the original histogram"
    agree "$(results_in "$output")" "$(results_in "$(./app wide)")"
}

@test "so does one that is linked with -rdc" {
    several -rdc=true -DLINKED
    two_lines weigh ./app
    holds out.json '.gpu_time.speedup > 1.05'
}

@test "so does one that launches only graphs" {
    several
    two_lines histogram ./app graph
    holds out.json '.gpu_time.speedup > 1.05 and .kernels[0].tuning.launch.in_graph'
}

@test "a torch.compile training step keeps its results" {
    framework torch
    unset TRITON_CACHE_DIR
    python3 "$PROGRAMS/train.py" # Inductor loads its kernels otherwise once its cache is warm.
    two_lines ^triton_ python3 "$PROGRAMS/train.py"
}

@test "the configurations of an autotuned Triton kernel are told apart" {
    framework triton
    two_lines ^scale python3 "$PROGRAMS/autotuned.py"
    holds out.json '[.kernels[] | select(.name == "scale") | .ptx_hash] | unique | length == 2'
}

@test "a CuPy program keeps its results" {
    framework cupy
    two_lines cupyx python3 "$PROGRAMS/filters.py"
}

@test "a Numba program keeps its results" {
    framework numba.cuda
    two_lines relax python3 "$PROGRAMS/relax.py"
}

@test "a Triton kernel that was edited by hand runs, and only under run" {
    framework triton
    local program=(python3 "$ROOT/tests/gpu/shift.py") alone
    alone=$("${program[@]}")
    ptxlive capture -o saved -- "${program[@]}"
    sed -i 's/0f40400000/0f40800000/' saved/shift.ptx
    run -0 --separate-stderr ptxlive run --ptx saved/shift.ptx -- "${program[@]}"
    same "$output" "$(python3 -c "print('sum', ${alone#sum } + 4096)")"
    same "$("${program[@]}")" "$alone"
}

@test "steps for a narrow first launch do not slow the others" {
    needs_gpu
    nvcc -arch="$ARCH" "$CASES/replay/first-launch.cu" -o app
    ptxlive tune app -k smooth -o app.steps --budget 15 -- ./app
    ptxlive build -f app.steps nvcc -arch="$ARCH" "$CASES/replay/first-launch.cu" -o tuned
    no_slower "$(./app)" "$(./tuned)"
}

@test "a kernel whose input is never cached is timed so" {
    needs_gpu
    nvcc -arch="$ARCH" "$CASES/replay/cold-input.cu" -o app
    ptxlive bench app -k smooth --json -- ./app >out.json
    holds out.json ".launch.cold_cache and (.variants[0].microseconds / $(clock_in "$(./app)") - 1 | fabs) < 0.25"
}

@test "run changes nothing where no kernel matches" {
    several
    run -1 --separate-stderr ptxlive run -e 'kernel absent' -e 'block 32' -- ./app
    contains "$stderr" "never matched"
    agree "$(results_in "$output")" "$(results_in "$(./app)")"
}

@test "Ctrl-C or a crash in any phase of tune leaves no process, file or script" {
    several
    local moment victim tuner
    mkdir tmp
    for moment in "only timed" "variants tried" "timing the program"; do
        for victim in tune program; do
            : >said
            TMPDIR=$PWD/tmp env --default-signal "$PTXLIVE" tune -o app.steps --budget 3 -- "$PWD/app" >/dev/null 2>said 3>&- &
            tuner=$!
            until grep -q "$moment" said && pgrep -f "^$PWD/app" >pids; do kill -0 $tuner && sleep 0.01; done
            if [[ $victim == tune ]]; then kill -INT $tuner; else xargs kill -SEGV <pids; fi
            if wait $tuner; then ptxlive run -f app.steps -- ./app && rm app.steps; fi
            run -1 pgrep -f "$PWD/(app|tmp)"
            same "$(ls -A tmp)$(find . -name 'app.steps*')" ""
        done
    done
}
