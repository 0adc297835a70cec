// The evaluators of ONNX's ops, which read an op's parameters and call the shared kernels.
#pragma once

#include "ir/eval/call.h"
#include "ir/eval/kernels/math.h"

namespace seamline::eval {

void AddOnnxMath(Evaluators& table);
void AddOnnxMovement(Evaluators& table);
void AddOnnxLayers(Evaluators& table);
void AddOnnxImages(Evaluators& table);
void AddOnnxQuantized(Evaluators& table);

// A Conv, by the op's attributes, of other operands than its own.
Array OnnxConvolve(const Call& c, const Array& x, const Array& weight, const Array& bias,
                   DType dtype);
// The function of an activation such as "Relu", from the parameters that it takes, if they are
// given.
Function1 OnnxActivation(std::string_view name, llvm::ArrayRef<double> parameters = {});

}  // namespace seamline::eval
