linefill_library(capture USES base model profile stream symbols)
# The tool links against Valgrind, which a sysroot does not have.
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(valgrind)
endif()
