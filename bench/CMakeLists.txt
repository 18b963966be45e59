# Each C file here is a benchmark program: NAME.c becomes bin/NAME_bench.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name}_bench "${source}")
  target_link_libraries(${name}_bench PRIVATE linefill_all)
endforeach()
