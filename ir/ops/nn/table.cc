#include "ir/ops/nn/table.h"

#include <array>
#include <optional>

#include "ir/ops/nn/work.h"

namespace seamline::nn {
namespace {

using enum OpKind;

constexpr std::string_view kReduction = "axes@1:ints keepDims@2:bool reduceAll@3:bool";
constexpr std::string_view kLstm =
    "inputVectorSize@1:int outputVectorSize@2:int sequenceOutput@15.10:bool "
    "hasPeepholeVectors@15.40:bool reverseInput@100:bool "
    "inputGateWeightMatrix@20.1:weight(outputVectorSize|inputVectorSize) "
    "forgetGateWeightMatrix@20.2:weight(outputVectorSize|inputVectorSize) "
    "blockInputWeightMatrix@20.3:weight(outputVectorSize|inputVectorSize) "
    "outputGateWeightMatrix@20.4:weight(outputVectorSize|inputVectorSize) "
    "inputGateRecursionMatrix@20.20:weight(outputVectorSize|outputVectorSize) "
    "forgetGateRecursionMatrix@20.21:weight(outputVectorSize|outputVectorSize) "
    "blockInputRecursionMatrix@20.22:weight(outputVectorSize|outputVectorSize) "
    "outputGateRecursionMatrix@20.23:weight(outputVectorSize|outputVectorSize) "
    "inputGateBiasVector@20.40:weight(outputVectorSize) "
    "forgetGateBiasVector@20.41:weight(outputVectorSize) "
    "blockInputBiasVector@20.42:weight(outputVectorSize) "
    "outputGateBiasVector@20.43:weight(outputVectorSize)";

constexpr auto kRows = std::to_array<Row>({
    // Layers with weights or windows.
    {100, "convolution", kConv, One<Convolution>,
     "outputChannels@1:int kernelChannels@2:int nGroups@10:int=1 kernelSize@20:ints=[3,3] "
     "stride@30:ints=[1,1] dilationFactor@40:ints=[1,1] padding@:oneof(50:valid|51:same) "
     "paddingAmounts@50.1:edges isDeconvolution@60:bool hasBias@70:bool outputShape@100:ints "
     "weights@90:weight(outputChannels|kernelChannels|kernelSize) "
     "bias@91:weight(outputChannels)",
     ConvolutionWork},
    {1471, "convolution3d", kConv, One<Convolution3d>,
     "outputChannels@1:int inputChannels@2:int nGroups@10:int=1 kernelDepth@20:int "
     "kernelHeight@21:int kernelWidth@22:int strideDepth@31:int=1 strideHeight@32:int=1 "
     "strideWidth@33:int=1 dilationDepth@40:int=1 dilationHeight@41:int=1 "
     "dilationWidth@42:int=1 hasBias@50:bool paddingType@70:enum(custom|valid|same) "
     "customPaddingFront@80:int customPaddingBack@81:int customPaddingTop@82:int "
     "customPaddingBottom@83:int customPaddingLeft@84:int customPaddingRight@85:int "
     "isDeconvolution@86:bool outputShape@87:ints "
     "weights@60:weight(outputChannels|inputChannels|kernelDepth|kernelHeight|kernelWidth) "
     "bias@61:weight(outputChannels)",
     Convolution3dWork},
    {120, "pooling", kPool, One<Pooling>,
     "type@1:enum(max|average|l2) kernelSize@10:ints=[3,3] stride@20:ints=[1,1] "
     "padding@:oneof(30:valid|31:same|32:includeLastPixel) paddingAmounts@30.1:edges "
     "paddingAmounts@32.10:ints avgPoolExcludePadding@50:bool globalPooling@60:bool",
     PoolingWork},
    {1465, "pooling3d", kPool, One<Pooling3d>,
     "type@1:enum(max|average) kernelDepth@2:int kernelHeight@3:int kernelWidth@4:int "
     "strideDepth@5:int=1 strideHeight@6:int=1 strideWidth@7:int=1 "
     "paddingType@15:enum(custom|valid|same) customPaddingFront@8:int customPaddingBack@9:int "
     "customPaddingTop@10:int customPaddingBottom@11:int customPaddingLeft@12:int "
     "customPaddingRight@13:int countExcludePadding@14:bool",
     Pooling3dWork},
    {1466, "globalPooling3d", kReduce, One<GlobalPooling3d>, "type@1:enum(max|average)"},
    {140, "innerProduct", kLinear, One<Channels>,
     "inputChannels@1:int outputChannels@2:int hasBias@10:bool int8DynamicQuantize@22:bool "
     "weights@20:weight(outputChannels|inputChannels) bias@21:weight(outputChannels)",
     InnerProductWork},
    {1045, "batchedMatmul", kMatmul, One<Matmul>,
     "transposeA@1:bool transposeB@2:bool weightMatrixFirstDimension@5:int "
     "weightMatrixSecondDimension@6:int hasBias@7:bool int8DynamicQuantize@10:bool "
     "weights@8:weight(weightMatrixSecondDimension|weightMatrixFirstDimension) "
     "bias@9:weight(weightMatrixSecondDimension)",
     MatmulWork},
    {150, "embedding", kGather, One<Channels>,
     "inputDim@1:int outputChannels@2:int hasBias@10:bool "
     "weights@20:weight(outputChannels|inputDim) bias@21:weight(outputChannels)"},
    {1040, "embeddingND", kGather, One<EmbeddingNd>,
     "vocabSize@1:int embeddingSize@2:int hasBias@3:bool "
     "weights@20:weight(embeddingSize|vocabSize) bias@21:weight(embeddingSize)"},
    {270, "dot", kReduce, One<Dot>, "cosineSimilarity@1:bool"},
    {290, "loadConstant", kWeight, One<LoadConstant>, "shape@1:ints data@2:weight(shape)"},
    {1070, "loadConstantND", kWeight, One<LoadConstantNd>, "shape@1:ints data@2:weight(shape)"},
    // Recurrent layers.
    {400, "simpleRecurrent", kRecurrent, Each<Recurrent>,
     "inputVectorSize@1:int outputVectorSize@2:int sequenceOutput@15:bool reverseInput@100:bool "
     "weightMatrix@30:weight(outputVectorSize|inputVectorSize) "
     "recursionMatrix@31:weight(outputVectorSize|outputVectorSize) "
     "biasVector@32:weight(outputVectorSize)",
     RecurrentWork<1>},
    {410, "gru", kRecurrent, Each<Recurrent>,
     "inputVectorSize@1:int outputVectorSize@2:int sequenceOutput@15:bool reverseInput@100:bool "
     "updateGateWeightMatrix@30:weight(outputVectorSize|inputVectorSize) "
     "resetGateWeightMatrix@31:weight(outputVectorSize|inputVectorSize) "
     "outputGateWeightMatrix@32:weight(outputVectorSize|inputVectorSize) "
     "updateGateRecursionMatrix@50:weight(outputVectorSize|outputVectorSize) "
     "resetGateRecursionMatrix@51:weight(outputVectorSize|outputVectorSize) "
     "outputGateRecursionMatrix@52:weight(outputVectorSize|outputVectorSize) "
     "updateGateBiasVector@70:weight(outputVectorSize) "
     "resetGateBiasVector@71:weight(outputVectorSize) "
     "outputGateBiasVector@72:weight(outputVectorSize)",
     RecurrentWork<3>},
    {420, "uniDirectionalLSTM", kRecurrent, Each<Recurrent>, kLstm, RecurrentWork<4>},
    {430, "biDirectionalLSTM", kRecurrent, Each<Bidirectional>, kLstm, RecurrentWork<8>},
    // Normalisation.
    {160, "batchnorm", kNorm, One<Same>,
     "channels@1:int computeMeanVar@5:bool instanceNormalization@6:bool epsilon@10:float "
     "gamma@15:weight(channels) beta@16:weight(channels) mean@17:weight(channels) "
     "variance@18:weight(channels)"},
    {165, "mvn", kNorm, One<Same>,
     "acrossChannels@1:bool normalizeVariance@2:bool epsilon@3:float"},
    {170, "l2normalize", kNorm, One<Same>, "epsilon@1:float"},
    {180, "lrn", kNorm, One<Same>, "alpha@1:float beta@2:float localSize@3:int k@4:float=1.0"},
    {1350, "layerNormalization", kNorm, One<Same>,
     "normalizedShape@1:ints eps@2:float gamma@3:weight(normalizedShape) "
     "beta@4:weight(normalizedShape)"},
    {175, "softmax", kSoftmax, One<Same>},
    {950, "softmaxND", kSoftmax, One<Same>, "axis@1:int"},
    // Element by element.
    {130, "activation", kActivation, One<Same>,
     "type@:oneof(5:linear|10:ReLU|15:leakyReLU|20:thresholdedReLU|25:PReLU|30:tanh|"
     "31:scaledTanh|40:sigmoid|41:sigmoidHard|50:ELU|60:softsign|70:softplus|"
     "71:parametricSoftplus) alpha@5.1:float alpha@15.1:float alpha@20.1:float alpha@31.1:float "
     "alpha@41.1:float alpha@50.1:float beta@5.2:float beta@31.2:float beta@41.2:float"},
    {795, "gelu", kActivation, One<Same>,
     "mode@1:enum(exact|tanh_approximation|sigmoid_approximation)"},
    {1460, "clampedReLU", kActivation, One<Same>, "alpha@1:float beta@2:float"},
    {220, "unary", kUnary, One<Same>,
     "type@1:enum(sqrt|rsqrt|inverse|power|exp|log|abs|threshold) alpha@2:float epsilon@3:float "
     "shift@4:float scale@5:float=1.0"},
    {660, "clip", kUnary, One<Same>, "minVal@1:float maxVal@2:float"},
    {665, "ceil", kUnary, One<Same>},
    {670, "floor", kUnary, One<Same>},
    {680, "sign", kUnary, One<Same>},
    {685, "round", kUnary, One<Same>},
    {700, "exp2", kUnary, One<Same>},
    {710, "sin", kUnary, One<Same>},
    {715, "cos", kUnary, One<Same>},
    {720, "tan", kUnary, One<Same>},
    {730, "asin", kUnary, One<Same>},
    {735, "acos", kUnary, One<Same>},
    {740, "atan", kUnary, One<Same>},
    {750, "sinh", kUnary, One<Same>},
    {755, "cosh", kUnary, One<Same>},
    {760, "tanh", kUnary, One<Same>},
    {770, "asinh", kUnary, One<Same>},
    {775, "acosh", kUnary, One<Same>},
    {780, "atanh", kUnary, One<Same>},
    {790, "erf", kUnary, One<Same>},
    {850, "logicalNot", kUnary, One<Same>},
    {230, "add", kBinary, One<Broadcasts>, "alpha@1:float"},
    {231, "multiply", kBinary, One<Broadcasts>, "alpha@1:float"},
    {245, "scale", kBinary, One<Same>,
     "shapeScale@1:ints hasBias@3:bool shapeBias@4:ints scale@2:weight(shapeScale) "
     "bias@5:weight(shapeBias)"},
    {250, "bias", kBinary, One<Same>, "shape@1:ints bias@2:weight(shape)"},
    {240, "average", kBinary, One<Broadcasts>},
    {260, "max", kBinary, One<Broadcasts>},
    {261, "min", kBinary, One<Broadcasts>},
    {840, "logicalOr", kBinary, One<Broadcasts>},
    {845, "logicalXor", kBinary, One<Broadcasts>},
    {855, "logicalAnd", kBinary, One<Broadcasts>},
    {865, "modBroadcastable", kBinary, One<Broadcasts>},
    {870, "minBroadcastable", kBinary, One<Broadcasts>},
    {875, "maxBroadcastable", kBinary, One<Broadcasts>},
    {880, "addBroadcastable", kBinary, One<Broadcasts>},
    {885, "powBroadcastable", kBinary, One<Broadcasts>},
    {890, "divideBroadcastable", kBinary, One<Broadcasts>},
    {895, "floorDivBroadcastable", kBinary, One<Broadcasts>},
    {900, "multiplyBroadcastable", kBinary, One<Broadcasts>},
    {905, "subtractBroadcastable", kBinary, One<Broadcasts>},
    {815, "equal", kCompare, One<Broadcasts>, "alpha@1:float"},
    {820, "notEqual", kCompare, One<Broadcasts>, "alpha@1:float"},
    {825, "lessThan", kCompare, One<Broadcasts>, "alpha@2:float"},
    {827, "lessEqual", kCompare, One<Broadcasts>, "alpha@2:float"},
    {830, "greaterThan", kCompare, One<Broadcasts>, "alpha@2:float"},
    {832, "greaterEqual", kCompare, One<Broadcasts>, "alpha@2:float"},
    {1330, "whereBroadcastable", kSelect, One<Broadcasts>},
    {1315, "matrixBandPart", kSelect, One<Same>, "numLower@1:int numUpper@2:int"},
    {1320, "lowerTriangular", kSelect, One<Same>, "k@1:int"},
    {1325, "upperTriangular", kSelect, One<Same>, "k@1:int"},
    // Reductions and sorting.
    {280, "reduce", kReduce, One<Reduce>,
     "mode@1:enum(sum|avg|prod|logsum|sumsquare|l1|l2|max|min|argmax) axis@3:enum(chw|hw|c|h|w)"},
    {1250, "reduceL1", kReduce, One<ReduceNd>, kReduction},
    {1255, "reduceL2", kReduce, One<ReduceNd>, kReduction},
    {1260, "reduceMax", kReduce, One<ReduceNd>, kReduction},
    {1265, "reduceMin", kReduce, One<ReduceNd>, kReduction},
    {1270, "reduceSum", kReduce, One<ReduceNd>, kReduction},
    {1275, "reduceProd", kReduce, One<ReduceNd>, kReduction},
    {1280, "reduceMean", kReduce, One<ReduceNd>, kReduction},
    {1285, "reduceLogSum", kReduce, One<ReduceNd>, kReduction},
    {1290, "reduceSumSquare", kReduce, One<ReduceNd>, kReduction},
    {1295, "reduceLogSumExp", kReduce, One<ReduceNd>, kReduction},
    {1020, "argMin", kReduce, One<ArgReduce>, "axis@1:int removeDim@2:bool"},
    {1025, "argMax", kReduce, One<ArgReduce>, "axis@1:int removeDim@2:bool"},
    {1455, "cumSum", kReduce, One<Same>, "axis@1:int excludeFinalSum@2:bool reverse@3:bool"},
    {1015, "topK", kSort, One<TopK>, "axis@1:int K@2:int useBottomK@3:bool"},
    {1461, "argSort", kSort, One<Same>, "axis@1:int descending@2:bool"},
    {1400, "NonMaximumSuppression", kSort, Each<Suppression>,
     "iouThreshold@1:float scoreThreshold@2:float maxBoxes@3:int perClassSuppression@4:bool"},
    {1313, "whereNonZero", kOther, One<NonZero>},
    // Moving data.
    {600, "copy", kReshape, One<Same>},
    {300, "reshape", kReshape, One<Reshape>,
     "targetShape@1:ints mode@2:enum(channel_first|channel_last)"},
    {301, "flatten", kReshape, One<Flatten>, "mode@1:enum(channel_first|channel_last)"},
    {1130, "flattenTo2D", kReshape, One<FlattenTo2d>, "axis@1:int"},
    {1120, "squeeze", kReshape, One<Squeeze>, "axes@1:ints squeezeAll@2:bool"},
    {1125, "expandDims", kReshape, One<ExpandDims>, "axes@1:ints"},
    {1135, "reshapeLike", kReshape, One<LikeLast>},
    {1140, "reshapeStatic", kReshape, One<ReshapeNd>, "targetShape@1:ints"},
    {1145, "reshapeDynamic", kReshape, One<Dynamic>},
    {1150, "rankPreservingReshape", kReshape, One<ReshapeNd>, "targetShape@1:ints"},
    {310, "permute", kTranspose, One<Permute>, "axis@1:ints=[0,1,2,3]"},
    {985, "transpose", kTranspose, One<Transpose>, "axes@1:ints"},
    {345, "reorganizeData", kTranspose, One<Reorganize>,
     "mode@1:enum(space_to_depth|depth_to_space|pixel_shuffle) blockSize@2:int"},
    {960, "reverse", kTranspose, One<Same>, "reverseDim@1:ints"},
    {965, "reverseSeq", kTranspose, One<Same>, "batchAxis@1:int sequenceAxis@2:int"},
    {320, "concat", kConcat, One<Concat>, "sequenceConcat@100:bool"},
    {980, "concatND", kConcat, One<ConcatNd>, "axis@1:int interleave@2:bool"},
    {925, "stack", kConcat, One<Stack>, "axis@1:int"},
    {330, "split", kSlice, One<SplitChannels>, "nOutputs@1:int"},
    {975, "splitND", kSlice, Each<SplitNd>, "axis@1:int numSplits@2:int splitSizes@3:ints"},
    {190, "crop", kSlice, One<Crop>, "cropAmounts@1:edges offset@5:ints"},
    {350, "slice", kSlice, One<Slice>,
     "startIndex@1:int endIndex@2:int stride@3:int=1 "
     "axis@4:enum(channel_axis|height_axis|width_axis)"},
    {995, "sliceStatic", kSlice, One<SliceNd>,
     "beginIds@1:ints beginMasks@2:ints endIds@3:ints endMasks@4:ints strides@5:ints "
     "squeezeMasks@6:ints"},
    {1000, "sliceDynamic", kSlice, One<SliceNd>,
     "beginMasks@2:ints endIds@3:ints endMasks@4:ints strides@5:ints squeezeMasks@6:ints"},
    {1470, "sliceBySize", kSlice, One<SliceBySize>, "size@2:int axis@3:int"},
    {1005, "slidingWindows", kSlice, One<SlidingWindows>,
     "axis@1:int windowSize@2:int step@3:int=1"},
    {200, "padding", kPad, One<Padding>,
     "type@:oneof(1:constant|2:reflection|3:replication) value@1.1:float "
     "paddingAmounts@10:edges"},
    {1155, "constantPad", kPad, One<ConstantPad>,
     "value@1:float padAmounts@2:ints padToGivenOutputSizeMode@3:bool"},
    {340, "sequenceRepeat", kTile, One<SequenceRepeat>, "nRepetitions@1:int=1"},
    {920, "tile", kTile, One<Tile>, "reps@1:ints"},
    {1100, "broadcastToLike", kTile, One<Broadcasts>},
    {1105, "broadcastToStatic", kTile, One<BroadcastTo>, "targetShape@1:ints"},
    {1110, "broadcastToDynamic", kTile, One<Dynamic>},
    {930, "gather", kGather, One<Gather>, "axis@1:int"},
    {940, "gatherND", kGather, One<GatherNd>},
    {952, "gatherAlongAxis", kGather, One<LikeLast>, "axis@1:int"},
    {935, "scatter", kScatter, One<Same>,
     "axis@1:int "
     "mode@2:enum(scatter_update|scatter_add|scatter_sub|scatter_mul|scatter_div|scatter_max|"
     "scatter_min)"},
    {954, "scatterAlongAxis", kScatter, One<Same>,
     "axis@1:int "
     "mode@2:enum(scatter_update|scatter_add|scatter_sub|scatter_mul|scatter_div|scatter_max|"
     "scatter_min)"},
    {945, "scatterND", kScatter, One<Same>,
     "mode@1:enum(scatter_update|scatter_add|scatter_sub|scatter_mul|scatter_div|scatter_max|"
     "scatter_min)"},
    {1450, "oneHot", kScatter, One<OneHot>,
     "oneHotVectorSize@1:int axis@2:int onValue@3:float offValue@4:float"},
    {210, "upsample", kResize, One<Upsample>,
     "scalingFactor@1:ints=[1,1] fractionalScalingFactor@7:floats mode@5:enum(nn|bilinear) "
     "linearUpsampleMode@6:enum(default|align_corners_true|align_corners_false)"},
    {211, "resizeBilinear", kResize, One<Resize>, "targetSize@1:ints=[1,1]"},
    {212, "cropResize", kResize, One<CropResize>,
     "targetSize@1:ints=[1,1] normalizedCoordinates@2:bool spatialScale@5:float"},
    // Making data.
    {1065, "getShape", kShape, One<GetShape>},
    {1080, "fillLike", kFill, One<Same>, "value@1:float"},
    {1085, "fillStatic", kFill, One<Static>, "value@1:float targetShape@2:ints"},
    {1090, "fillDynamic", kFill, One<Dynamic>, "value@1:float"},
    {635, "rangeStatic", kFill, One<Range>,
     "endValue@1:float startValue@2:float stepSizeValue@3:float"},
    {640, "rangeDynamic", kFill, One<Range>, "startValue@2:float stepSizeValue@3:float"},
    {1170, "randomNormalLike", kRandom, One<Same>, "seed@1:int"},
    {1175, "randomNormalStatic", kRandom, One<Static>, "seed@1:int outputShape@4:ints"},
    {1180, "randomNormalDynamic", kRandom, One<Dynamic>, "seed@1:int"},
    {1190, "randomUniformLike", kRandom, One<Same>, "seed@1:int"},
    {1195, "randomUniformStatic", kRandom, One<Static>, "seed@1:int outputShape@4:ints"},
    {1200, "randomUniformDynamic", kRandom, One<Dynamic>, "seed@1:int"},
    {1210, "randomBernoulliLike", kRandom, One<Same>, "seed@1:int"},
    {1215, "randomBernoulliStatic", kRandom, One<Static>, "seed@1:int outputShape@3:ints"},
    {1220, "randomBernoulliDynamic", kRandom, One<Dynamic>, "seed@1:int"},
    {1230, "categoricalDistribution", kRandom, One<Categorical>, "seed@1:int numSamples@2:int"},
    // The app's own code, and control flow.
    {500, "custom", kOther, nullptr, "className@10:string weights@20:weight()",
     [](const OpView&) { return std::optional<double>(); }},
    {605, "branch", kControl, Each<Branch>},
    {615, "loop", kControl, nullptr, "maxLoopIterations@1:int conditionVar@2:string"},
    {620, "loopBreak", kControl, nullptr},
    {625, "loopContinue", kControl, nullptr},
});

}  // namespace

std::span<const Row> Rows() { return kRows; }

}  // namespace seamline::nn
