# Run as a script: writes the text FILES into OUTPUT, as the definition of AllEmbeddedFiles.

set(entries)
foreach(path ${FILES})
  file(READ ${path} text)
  string(APPEND entries "      {\"${path}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"ir/support/embedded.h\"

std::span<const seamline::EmbeddedFile> seamline::AllEmbeddedFiles() {
  using namespace std::string_view_literals;
  static const std::vector<EmbeddedFile> files = {
${entries}  };
  return files;
}
")
