// Reading files, with errors that name the file and the cause.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ir/support/result.h"

namespace seamline {

// A whole regular file, mapped read-only: pages that nobody reads cost nothing.
class MappedFile {
 public:
  // Refuses folders, devices and Git LFS pointers.
  static Result<std::shared_ptr<const MappedFile>> Open(const std::string& path);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  explicit MappedFile(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes_;
};

// Text as UTF-8 with \n line ends. A byte-order mark is honoured; without one, it is UTF-8.
Result<std::string> DecodeText(std::string_view bytes);
Result<std::string> ReadTextFile(const std::string& path);

// `relative`, a path found inside a model, resolved against `folder`. An error if it leads
// outside `root`.
Result<std::string> ResolveInside(const std::string& root, const std::string& folder,
                                  std::string_view relative);

// "PATH: cannot ACTION: CAUSE", with the cause that errno holds.
Error SystemError(const std::string& path, std::string_view action);

// The last part of a path, even one that ends in a slash.
std::string FileName(const std::string& path);
// In lower case, with its dot: ".svg".
std::string Extension(const std::string& path);

}  // namespace seamline
