cmake_minimum_required(VERSION 3.22)

file(STRINGS tools/version.h version_line REGEX "kVersion =")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(Seamline VERSION ${version} LANGUAGES C CXX)

option(SEAMLINE_TESTS "Build the tests and benchmarks" OFF)
option(SEAMLINE_PYTHON "Build the Python module" OFF)
option(SEAMLINE_STANDALONE "For a wheel: bring Graphviz's plugins, and load none of the system's" OFF)
option(SEAMLINE_WERROR "Treat warnings as errors" OFF)
option(SEAMLINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SEAMLINE_UNITY "Compile each folder as one unit: a cold build is much quicker" ON)
option(SEAMLINE_FUZZ "Build the fuzzer, with sanitizers; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  # The Python module links the same libraries as the command.
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
endif()

# With paths made relative, a copy of the source, such as pip's, reuses this one's objects.
find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER AND CMAKE_BUILD_TYPE STREQUAL "Release")
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Installed programs find the libraries that they were linked with, wherever those are.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

if(SEAMLINE_FUZZ)
  set(SEAMLINE_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
if(SEAMLINE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(tools/cmake/dependencies.cmake)
include(tools/cmake/generated.cmake)

# Designated initialisers leave members at their defaults on purpose.
set(warnings -Wall -Wextra -Wno-missing-field-initializers
             $<$<BOOL:${SEAMLINE_WERROR}>:-Werror>)

# Most of a small file's time goes into the standard library's headers and templates, which a unit
# pays for once. In return, names that are local to a file must be unique within its folder.
function(seamline_unite target)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SEAMLINE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# One library per folder, each linking only the next, so that includes point one way.
function(seamline_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(seamline_${name} STATIC ${sources})
  target_compile_options(seamline_${name} PRIVATE ${warnings})
  target_link_libraries(seamline_${name} PUBLIC ${ARGN})
  seamline_unite(seamline_${name})
endfunction()

seamline_library(ir ir seamline_generated seamline::llvm fmt::fmt nlohmann_json::nlohmann_json
                 Eigen3::Eigen PkgConfig::zip)
# Each of these turns on its own vector instructions, for its own copy of Eigen.
file(GLOB simd_sources ir/eval/simd/*.cc)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# At -O2, GCC vectorises only loops of a known length, which the evaluators' are not.
target_compile_options(seamline_ir PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
seamline_library(patterns patterns seamline_ir)
seamline_library(passes passes seamline_patterns)
seamline_library(targets targets seamline_passes)
seamline_library(report tools/report seamline_targets PkgConfig::graphviz)
seamline_library(jobs tools/jobs seamline_report)
seamline_library(cli tools/cli seamline_jobs CLI11::CLI11)

if(SEAMLINE_STANDALONE)
  set_source_files_properties(tools/report/diagram/context.cc PROPERTIES
                              COMPILE_DEFINITIONS SEAMLINE_STANDALONE)
  foreach(plugin core dot_layout)
    find_library(GVPLUGIN_${plugin} gvplugin_${plugin} HINTS ${graphviz_LIBRARY_DIRS}
                 PATH_SUFFIXES graphviz REQUIRED)
    target_link_libraries(seamline_report PUBLIC ${GVPLUGIN_${plugin}})
  endforeach()
endif()

add_executable(seamline tools/cli/main.cc)
target_compile_options(seamline PRIVATE ${warnings})
target_compile_definitions(seamline PRIVATE $<$<BOOL:${SEAMLINE_SANITIZE}>:SEAMLINE_SANITIZE>)
target_link_libraries(seamline PRIVATE seamline_cli)
if(NOT SKBUILD)
  install(TARGETS seamline)
  install(PROGRAMS tools/python/assets/seamline_capture.py TYPE BIN RENAME seamline-capture)
endif()

if(SEAMLINE_PYTHON)
  add_subdirectory(tools/python)
endif()

if(SEAMLINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SEAMLINE_TESTS OR SEAMLINE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
