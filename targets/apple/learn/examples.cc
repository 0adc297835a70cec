#include "targets/apple/learn/examples.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "ir/formats/load.h"
#include "ir/support/files.h"
#include "targets/registry.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

struct Listing {
  std::vector<fs::path> models;
  std::vector<fs::path> records;
  std::vector<fs::path> folders;
};

bool HasExtension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, Extension(path.string())) > 0;
}

Result<Listing> List(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    if (!it->path().filename().string().starts_with('.')) entries.push_back(it->path());
  }
  if (error) return Fail("{}: cannot list the folder: {}", folder.string(), error.message());
  std::ranges::sort(entries);
  Listing listing;
  for (const fs::path& entry : entries) {
    if (HasExtension(entry, {".mlpackage", ".mlmodelc", ".mlmodel", ".slir"})) {
      listing.models.push_back(entry);
    } else if (HasExtension(entry, {".json", ".mil", ".mlperf", ".csv", ".txt", ".log"})) {
      listing.records.push_back(entry);
    } else if (fs::is_directory(entry, error)) {
      listing.folders.push_back(entry);
    }
  }
  return listing;
}

// The position of the record's model, or the number of models if it has none.
size_t OwnerOf(const fs::path& record, const std::vector<fs::path>& models) {
  size_t owner = models.size() == 1 ? 0 : models.size();
  size_t longest = 0;
  const std::string name = record.filename().string();
  for (size_t i = 0; i < models.size(); ++i) {
    const std::string stem = models[i].stem().string() + ".";
    if (stem.size() <= longest || !name.starts_with(stem)) continue;
    longest = stem.size();
    owner = i;
  }
  return owner;
}

Result<Example::Capture> ReadCapture(const fs::path& path, const Module& module) {
  Example::Capture capture;
  SL_ASSIGN(capture.record, ReadRecord(path.string(), &module));
  if (capture.record.ops.empty()) return Fail("{}: lists no ops", path.string());
  capture.function = RecordedFunction(capture.record, module);
  SL_ASSIGN(capture.join, JoinRecord(capture.record, module, capture.function));
  return capture;
}

void ReadListing(const Listing& listing, std::vector<Example>& examples,
                 std::vector<std::string>& skipped) {
  std::vector<std::vector<fs::path>> records(listing.models.size() + 1);
  for (const fs::path& record : listing.records) {
    records[OwnerOf(record, listing.models)].push_back(record);
  }
  for (size_t i = 0; i < listing.models.size(); ++i) {
    const std::string path = listing.models[i].string();
    Result<Module> module =
        records[i].empty() ? Fail("{}: no capture lies beside it", path) : LoadModel(path);
    if (!module.ok()) {
      skipped.push_back(module.error().message);
      continue;
    }
    Example example{path, *std::move(module), {}};
    for (const fs::path& record : records[i]) {
      Result<Example::Capture> capture = ReadCapture(record, example.module);
      if (capture.ok()) {
        example.captures.push_back(*std::move(capture));
      } else {
        skipped.push_back(capture.error().message);
      }
    }
    if (!example.captures.empty()) examples.push_back(std::move(example));
  }
}

}  // namespace

Result<std::vector<Example>> ReadExamples(const std::vector<std::string>& folders,
                                          std::vector<std::string>& skipped) {
  std::vector<Example> examples;
  std::vector<fs::path> open(folders.rbegin(), folders.rend());
  std::set<fs::path> visited;  // links may lead in circles
  while (!open.empty()) {
    const fs::path folder = std::move(open.back());
    open.pop_back();
    SL_ASSIGN(const Listing listing, List(folder));
    std::error_code ignored;
    if (!visited.insert(fs::canonical(folder, ignored)).second) continue;
    ReadListing(listing, examples, skipped);
    open.insert(open.end(), listing.folders.rbegin(), listing.folders.rend());
  }
  return examples;
}

}  // namespace seamline
