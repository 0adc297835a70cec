// Parses an ML Program and does nothing with it: the floor under `plan`'s time.
#include <google/protobuf/arena.h>

#include <floor.pb.h>

#include <cstdlib>
#include <string_view>

#include "ir/support/files.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto file = seamline::MappedFile::Open(argv[1]);
  if (!file.ok()) return 2;
  google::protobuf::Arena arena;
  seamline::floor::Model* model = seamline::floor::Model::default_instance().New(&arena);
  const std::string_view bytes = (*file)->bytes();
  const bool parsed = model->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  // Freeing the messages is no part of parsing them.
  std::_Exit(parsed && model->ml_program().functions_size() > 0 ? 0 : 2);
}
