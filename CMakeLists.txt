cmake_minimum_required(VERSION 3.22)

file(STRINGS tools/version.h version_line REGEX "kVersion =")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(Seamline VERSION ${version} LANGUAGES C CXX)

option(SEAMLINE_TESTS "Build the tests and benchmarks" OFF)
option(SEAMLINE_PYTHON "Build the Python module" OFF)
option(SEAMLINE_STANDALONE "Link Graphviz's layout and SVG plugins, and load no others" OFF)
option(SEAMLINE_WERROR "Treat warnings as errors" OFF)
option(SEAMLINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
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

# The sanitizer build is unoptimised, so most of its time would go into parsing these again. The
# optimised build does without, and so shows up a missing include.
function(seamline_precompile target)
  if(SEAMLINE_SANITIZE)
    target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <functional> <map> <memory>
                              <variant> <fmt/format.h> <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h>
                              <llvm/ADT/StringExtras.h> ${ARGN})
  endif()
endfunction()

# One library per folder, each linking only the next, so that includes point one way.
function(seamline_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(seamline_${name} STATIC ${sources})
  target_compile_options(seamline_${name} PRIVATE ${warnings})
  target_link_libraries(seamline_${name} PUBLIC ${ARGN})
  seamline_precompile(seamline_${name})
endfunction()

seamline_library(ir ir seamline_generated seamline::llvm fmt::fmt nlohmann_json::nlohmann_json)
seamline_library(patterns patterns seamline_ir)
seamline_library(targets targets seamline_patterns)
seamline_library(passes passes seamline_targets)
seamline_library(report tools/report seamline_passes PkgConfig::graphviz)
seamline_library(cli tools/cli seamline_report CLI11::CLI11)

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
