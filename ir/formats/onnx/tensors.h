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

// TensorProto.data_location, for values in a data file.
inline constexpr int kExternalLocation = 1;

// An optional stands for what it holds; maps and nested sequences are opaque.
Type ReadType(const pb::TypeProto& type);

// ONNX's number for the type. Fails for the 8-bit floats, of which ONNX has more kinds than the IR.
Result<int> DataTypeOf(DType dtype);
// With its values in `raw_data`.
Result<pb::TensorProto> WriteTensor(const Tensor& tensor);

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
