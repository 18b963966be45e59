file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(linefill ${sources})
target_link_libraries(linefill PRIVATE linefill_all)
