# Every build of the tests has these sources, so that they are compiled and linted with the rest.
add_library(fuzz_targets OBJECT main.cc targets.cc)
target_compile_options(fuzz_targets PRIVATE ${warnings} -O0)
target_link_libraries(fuzz_targets PUBLIC seamline_report)

if(SEAMLINE_FUZZ)
  add_executable(seamline_fuzz)
  target_link_libraries(seamline_fuzz PRIVATE fuzz_targets)
  target_link_options(seamline_fuzz PRIVATE -fsanitize=fuzzer)
endif()
if(SEAMLINE_TESTS)
  add_dependencies(unit_tests fuzz_targets)
endif()
