cmake_minimum_required(VERSION 3.16)
project(shamir CXX)

add_subdirectory(generated) # defines the target gf2_128

add_executable(shamir shamir.cpp)
target_compile_features(shamir PRIVATE cxx_std_17)
target_link_libraries(shamir PRIVATE gf2_128)
