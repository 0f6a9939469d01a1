# shellcheck shell=bash
# Sourced by the project's scripts. Adds to PATH the places where ptxlive itself looks for CUDA, and
# the other tools that scripts/setup fetches.
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
for toolkit in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda "$checkout"/.{cuda,tools}; do
    [[ -z $toolkit ]] || PATH=$PATH:$toolkit/bin
done
unset checkout toolkit
export PATH
