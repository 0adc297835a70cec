// NumPy's .npy files, versions 1 to 3: one array of numbers or bools.
#pragma once

#include <string>
#include <string_view>

#include "ir/support/result.h"
#include "ir/tensor.h"

namespace seamline {

Result<Tensor> ParseNpy(std::string_view bytes);
// The error names the file.
Result<Tensor> ReadNpy(const std::string& path);

// For bools, integers of whole bytes, fp16, fp32, fp64, and one string.
Result<std::string> FormatNpy(const Tensor& tensor);

}  // namespace seamline
