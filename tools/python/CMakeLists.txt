# The native half of the Python package. pyproject.toml drives this for pip.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS core.cc)
target_compile_options(_core PRIVATE ${warnings})
target_link_libraries(_core PRIVATE seamline_cli)
if(NOT APPLE)
  # Other packages in the same process, such as PyTorch, have an LLVM of their own.
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS _core DESTINATION seamline)
  install(FILES assets/seamline_capture.py DESTINATION seamline RENAME _capture.py)
endif()

# What PNG and PDF need. tools/report/diagram/context.cc loads it when one is drawn.
if(SKBUILD AND SEAMLINE_STANDALONE)
  find_library(GVPLUGIN_pango gvplugin_pango HINTS ${graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz
               REQUIRED)
  file(REAL_PATH ${GVPLUGIN_pango} plugin)
  install(PROGRAMS ${plugin} DESTINATION seamline/drawing RENAME gvplugin_pango.so)
  if(NOT APPLE)
    foreach(font DejaVuSans DejaVuSans-Bold)
      find_file(FONT_${font} ${font}.ttf PATHS /usr/share/fonts
                PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF REQUIRED)
      file(REAL_PATH ${FONT_${font}} file)
      install(FILES ${file} DESTINATION seamline/drawing)
    endforeach()
  endif()
endif()
