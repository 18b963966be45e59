# What is installed, and where. The folders are fixed: src/base/paths.h finds them from the program.
find_program(python python3 HINTS /usr/bin REQUIRED)
file(GLOB manual_sources CONFIGURE_DEPENDS manuals/*.py manuals/linefill.* ../data/*/*.ini)
set(manuals "${CMAKE_CURRENT_BINARY_DIR}/share")
add_custom_command(OUTPUT "${manuals}/man/man1/linefill.1"
  COMMAND "${python}" -B "${CMAKE_CURRENT_SOURCE_DIR}/manuals/generate.py" "${manuals}"
    ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:linefill>
  DEPENDS linefill ${manual_sources}
  COMMENT "Making the man pages and completions from --help" VERBATIM)
add_custom_target(manuals ALL DEPENDS "${manuals}/man/man1/linefill.1")

set(source "${PROJECT_SOURCE_DIR}")
install(PROGRAMS $<TARGET_FILE:linefill> DESTINATION bin)
install(DIRECTORY "${PROJECT_BINARY_DIR}/libexec/linefill" DESTINATION libexec FILE_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(FILES "${source}/include/linefill.h" DESTINATION include)
install(DIRECTORY "${source}/data/" DESTINATION share/linefill)
install(DIRECTORY "${manuals}/" DESTINATION share)
install(FILES "${source}/README.md" "${source}/LICENSE" DESTINATION share/doc/linefill)
install(DIRECTORY "${source}/docs" "${source}/examples" DESTINATION share/doc/linefill
  PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
