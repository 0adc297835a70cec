# Finds the system's libraries. Nothing is vendored or downloaded.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(PkgConfig REQUIRED)
pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

# Newer protobuf needs its own package file to bring in Abseil; older ones ship none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()

find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)

# Only LLVM's containers are used. They need the static support library, never libLLVM.
set(llvm_configs llvm-config)
foreach(major RANGE 14 24)
  list(APPEND llvm_configs llvm-config-${major})
endforeach()
find_program(LLVM_CONFIG NAMES ${llvm_configs}
             PATHS /opt/homebrew/opt/llvm/bin /usr/local/opt/llvm/bin REQUIRED)
foreach(folder includedir libdir)
  execute_process(COMMAND ${LLVM_CONFIG} --${folder} OUTPUT_VARIABLE llvm_${folder}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
add_library(seamline::llvm INTERFACE IMPORTED)
target_include_directories(seamline::llvm INTERFACE ${llvm_includedir})
target_link_libraries(seamline::llvm INTERFACE ${llvm_libdir}/libLLVMSupport.a
                      ${llvm_libdir}/libLLVMDemangle.a Threads::Threads ${CMAKE_DL_LIBS})

# Older LLVM refers to the terminal library from code that is never called here. The linker drops
# that code, except where a sanitizer exports it.
find_library(TERMINFO_LIBRARY NAMES tinfo ncurses)
if(TERMINFO_LIBRARY AND SEAMLINE_SANITIZE)
  target_link_libraries(seamline::llvm INTERFACE ${TERMINFO_LIBRARY})
endif()
if(APPLE)
  add_link_options(LINKER:-dead_strip LINKER:-dead_strip_dylibs)
else()
  add_link_options(LINKER:--gc-sections LINKER:--as-needed)
endif()
