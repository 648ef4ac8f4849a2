# Builds the examples against an installed cltune. docs/c.md has the commands.
cmake_minimum_required(VERSION 3.16)
project(cltune_examples C)

find_package(cltune 0.1 REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(built_in built_in.c)
target_link_libraries(built_in cltune::cltune OpenCL::OpenCL)

add_executable(with_library with_library.c)
target_link_libraries(with_library cltune::static OpenCL::OpenCL)
