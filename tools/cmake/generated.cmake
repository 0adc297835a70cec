# The library of generated code: readers for our schemas, and the embedded data files.

set(generated_dir ${PROJECT_BINARY_DIR}/generated)
set(generated)
file(MAKE_DIRECTORY ${generated_dir})

file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ir/*.proto)
foreach(proto ${protos})
  string(REGEX REPLACE "\\.proto$" "" stem ${generated_dir}/${proto})
  add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h
                     COMMAND protobuf::protoc --cpp_out=${generated_dir} -I . ${proto}
                     WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DEPENDS ${proto})
  list(APPEND generated ${stem}.pb.cc)
endforeach()

file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ir/*.fbs)
foreach(schema ${schemas})
  string(REGEX REPLACE "\\.fbs$" "_generated.h" header ${generated_dir}/${schema})
  cmake_path(GET header PARENT_PATH folder)
  add_custom_command(OUTPUT ${header}
                     COMMAND ${FLATC} --cpp --scoped-enums -o ${folder} ${schema}
                     WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DEPENDS ${schema})
  list(APPEND generated ${header})
endforeach()

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     targets/*.rules targets/*.json targets/*.slir)
file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} LIST_DIRECTORIES false
     tools/*/assets/* tools/*/*/assets/*)
list(APPEND embedded ${assets})
list(SORT embedded)
add_custom_command(OUTPUT ${generated_dir}/embedded_files.cc
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}"
                           -DOUTPUT=${generated_dir}/embedded_files.cc -P tools/cmake/embed.cmake
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                   DEPENDS ${embedded} tools/cmake/embed.cmake VERBATIM)

add_library(seamline_generated STATIC ${generated} ${generated_dir}/embedded_files.cc)
target_include_directories(seamline_generated PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(seamline_generated SYSTEM PUBLIC ${generated_dir}
                           ${FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(seamline_generated PUBLIC protobuf::libprotobuf-lite)
