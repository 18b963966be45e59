# The qemu-user plugin. QEMU is needed only to run it. It has no sanitizers, since QEMU has none.
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET GLOBAL capstone)
file(GLOB plugin_sources CONFIGURE_DEPENDS *.c)
add_library(linefill-qemu MODULE ${plugin_sources}
  ../producer/producer.c ../../stream/block.c ../../stream/writer.c)
set_target_properties(linefill-qemu PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/linefill")
target_include_directories(linefill-qemu PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(linefill-qemu PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
# QEMU fixes the parameters of its callbacks.
target_compile_options(linefill-qemu PRIVATE -Wno-unused-parameter)
target_link_libraries(linefill-qemu PRIVATE PkgConfig::glib PkgConfig::capstone)
add_dependencies(linefill_capture linefill-qemu)
