cmake_minimum_required(VERSION 3.20)
project(linefill VERSION 0.1.0 LANGUAGES C)

option(LINEFILL_TESTS "Build the unit tests and benchmarks" OFF)
option(LINEFILL_SANITIZE "Build with ASan and UBSan" OFF)
option(LINEFILL_FUZZ "Build the libFuzzer targets; needs clang and LINEFILL_SANITIZE" OFF)
option(LINEFILL_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
if(LINEFILL_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
include(cmake/Library.cmake)

file(GLOB parts CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
add_subdirectory(examples)
add_subdirectory(packaging)

# The build tree has the shape of an installed prefix, so one relative path finds the data in both.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/data" "${PROJECT_BINARY_DIR}/share/linefill" SYMBOLIC)

if(LINEFILL_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(LINEFILL_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(bench)
endif()
