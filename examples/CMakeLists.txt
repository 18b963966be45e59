# Programs to try linefill on. Whatever the build type, they are built as one would profile them.
add_executable(list list.c)
target_compile_options(list PRIVATE -O2 -g)
set_target_properties(list PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
