# shellcheck shell=bash
# Sourced by the project's scripts. Adds to PATH the places where ptxlive itself looks for CUDA.
for toolkit in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda \
    "$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.cuda"; do
    [[ -z $toolkit ]] || PATH=$PATH:$toolkit/bin
done
export PATH
