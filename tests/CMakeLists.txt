find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

# What is measured is built as the product is. Test code is not worth optimising.
set(test_options ${warnings} -O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support})
target_compile_options(test_support PRIVATE ${test_options})
target_compile_definitions(test_support PRIVATE SEAMLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC seamline_ir GTest::gmock GTest::gtest)

add_custom_target(unit_tests)
add_custom_target(benchmarks)

function(seamline_tests folder library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_compile_options(${folder}_tests PRIVATE ${test_options})
    target_link_libraries(${folder}_tests PRIVATE test_support ${library} GTest::gtest_main)
    seamline_unite(${folder}_tests)
    add_dependencies(unit_tests ${folder}_tests)
    add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  endif()
endfunction()

seamline_tests(ir seamline_ir)
seamline_tests(patterns seamline_patterns)
seamline_tests(targets seamline_targets)
seamline_tests(passes seamline_targets)
seamline_tests(tools seamline_report)

file(GLOB benchmarks CONFIGURE_DEPENDS benchmarks/*.cc)
foreach(source ${benchmarks})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE ${warnings})
  target_link_libraries(${name} PRIVATE seamline_targets benchmark::benchmark)
  add_dependencies(benchmarks ${name})
endforeach()

add_custom_command(OUTPUT floor.pb.cc floor.pb.h
                   COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR} floor.proto
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/benchmarks/floor
                   DEPENDS benchmarks/floor/floor.proto)
add_executable(parse_floor benchmarks/floor/parse_floor.cc ${CMAKE_CURRENT_BINARY_DIR}/floor.pb.cc)
target_include_directories(parse_floor SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(parse_floor PRIVATE seamline_ir)
add_dependencies(benchmarks parse_floor)

add_executable(latency_workloads ${PROJECT_SOURCE_DIR}/tools/fit/latency_workloads.cc)
target_compile_options(latency_workloads PRIVATE ${warnings})
target_link_libraries(latency_workloads PRIVATE seamline_targets)
add_dependencies(benchmarks latency_workloads)
