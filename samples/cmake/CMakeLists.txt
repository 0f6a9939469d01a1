# Builds the program of ../make, with its steps applied.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to build for")
project(gather CUDA)

find_program(PTXLIVE ptxlive REQUIRED)
set(steps ${CMAKE_CURRENT_SOURCE_DIR}/../make/tune.steps)
set(CMAKE_CUDA_COMPILER_LAUNCHER ${PTXLIVE} build -f ${steps})

add_executable(gather ../make/main.cu ../gather.cu)
# A change to the steps must compile the kernel again.
set_source_files_properties(../gather.cu PROPERTIES OBJECT_DEPENDS ${steps})
