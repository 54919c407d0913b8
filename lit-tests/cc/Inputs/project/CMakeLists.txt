# An ordinary offload project that knows nothing of ompforge.
cmake_minimum_required(VERSION 3.21)
project(example C CXX)

set(offload -fopenmp --offload-arch=sm_90)
add_compile_options(${offload})
add_link_options(${offload})

add_library(sums STATIC sum.c)
add_library(peaks SHARED peak.cpp)
add_executable(example main.c)
target_link_libraries(example sums peaks)
