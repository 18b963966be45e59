linefill_library(window USES base capture counters model stream symbols FOLDERS isa proc)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  file(GLOB tracing CONFIGURE_DEPENDS calls/*.c copy/*.c tracee/*.c isa/x86_64/*.c)
  target_sources(linefill_window PRIVATE ${tracing})
  set(not_built unsupported.c)
else()
  set(not_built kernel_counts.c pause.c pace.c source.c)
endif()
set_source_files_properties(${not_built} PROPERTIES HEADER_FILE_ONLY ON)

# The names of the system calls, from the C library's own list.
execute_process(COMMAND "${CMAKE_C_COMPILER}" -E -dM -include sys/syscall.h -x c /dev/null
  OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define SYS_[a-z0-9_]+ " calls "${macros}")
list(TRANSFORM calls REPLACE "#define SYS_(.*) " "{SYS_\\1, \"\\1\"},")
list(SORT calls)
list(JOIN calls "\n" calls)
file(CONFIGURE OUTPUT system_call_names.inc CONTENT "${calls}\n")
target_include_directories(linefill_window PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
