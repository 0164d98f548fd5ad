cmake_minimum_required(VERSION 3.25)
project(pomona VERSION 0.1.0 LANGUAGES C CXX)

option(POMONA_TESTS "Build the tests" OFF)
option(POMONA_WERROR "Treat warnings as errors" OFF)
set(POMONA_TORCH_DIR "" CACHE PATH "LibTorch, or the torch folder of a PyTorch wheel; empty builds no trainer")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${POMONA_WERROR})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# Clang 19 blames callers of std::stable_sort for a deprecated call inside libstdc++ 12.
add_compile_options(-Wno-deprecated-declarations)
add_link_options(LINKER:--as-needed)

include(cmake/dependencies.cmake)
add_subdirectory(src)
