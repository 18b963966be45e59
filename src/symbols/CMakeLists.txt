# Debian's has no pkg-config file, and Fedora's none for CMake.
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
linefill_library(symbols USES base PACKAGES libdw libelf capstone zlib libzstd LIBRARIES iberty
  "${ZYDIS_LIBRARY}" ${CMAKE_DL_LIBS} FOLDERS elf jit)

# Debian has it in a folder of its own, and Fedora does not.
find_path(DEMANGLE_FOLDER demangle.h PATH_SUFFIXES libiberty REQUIRED)
target_include_directories(linefill_symbols SYSTEM PRIVATE "${DEMANGLE_FOLDER}")
