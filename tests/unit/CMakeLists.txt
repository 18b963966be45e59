# Each NAME_test.c is a cmocka program. The other C files here are helpers that all may use.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB tests CONFIGURE_DEPENDS *_test.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM helpers ${tests})

add_library(test_helpers STATIC ${helpers})
target_link_libraries(test_helpers PUBLIC linefill_all PkgConfig::cmocka)

foreach(source IN LISTS tests)
  cmake_path(GET source STEM name)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE test_helpers)
  # cmocka hands every test a state that few need.
  target_compile_options(${name} PRIVATE -Wno-unused-parameter)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
