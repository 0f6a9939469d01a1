// libFuzzer's way in. This file is compiled once for each target.
#include "tests/fuzz/trial.h"

#ifndef FUZZ_TARGET
#define FUZZ_TARGET fuzz_ptx
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    trial_run(FUZZ_TARGET, data, size);
    return 0;
}
