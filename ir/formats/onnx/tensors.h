// ONNX's types and tensors as the IR's.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ir/formats/onnx/model.pb.h"
#include "ir/support/files.h"
#include "ir/support/result.h"
#include "ir/tensor.h"

namespace seamline::onnx {

// An optional stands for what it holds; maps and nested sequences are opaque.
Type ReadType(const pb::TypeProto& type);

// Makes tensors whose values stay where they are until someone asks for them.
class TensorReader {
 public:
  TensorReader(std::shared_ptr<const MappedFile> file, const std::string& path);

  Result<Tensor> Read(const pb::TensorProto& tensor);
  // Only the type: no pass needs the values of a sparse constant.
  static Result<Tensor> Read(const pb::SparseTensorProto& tensor);

  // The external data files that the tensors so far name but that are not there.
  std::vector<std::string> MissingFiles() const;

 private:
  Result<Tensor> ReadExternal(const pb::TensorProto& tensor, Type type);
  Result<Tensor> ReadInFile(const pb::TensorProto& tensor, Type type) const;

  std::shared_ptr<const MappedFile> file_;
  std::string folder_;
  std::map<std::string, std::shared_ptr<const WeightSource>> external_;  // by path
};

}  // namespace seamline::onnx
