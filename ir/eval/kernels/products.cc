// Products of matrices, a tile at a time. A tile of floats is read where it lies; any other is
// converted first, so that an fp16 weight never exists in fp32 as a whole.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/scratch.h"
#include "ir/eval/parallel.h"
#include "ir/eval/rows.h"
#include "ir/eval/simd/simd.h"
#include "ir/ops/shapes.h"
#include "ir/support/strings.h"

namespace seamline::eval {
namespace {

// Fixed, so that the order of the sums does not depend on the number of cores.
constexpr int64_t kTileRows = 256;
constexpr int64_t kTileColumns = 384;
constexpr int64_t kTileDepth = 768;

// Equal parts of at most `most`, each a multiple of `unit`.
int64_t TileSize(int64_t size, int64_t most, int64_t unit) {
  const int64_t parts = std::max<int64_t>((size + most - 1) / most, 1);
  return std::max((size + parts * unit - 1) / (parts * unit) * unit, unit);
}

// One matrix of a stack.
struct MatrixView {
  MatrixView(const Array& stack, int64_t batch)
      : array(stack), down(stack.strides[stack.axis(-2)]), across(stack.strides.back()) {
    for (size_t axis = stack.dims.size() - 2; axis-- > 0; batch /= stack.dims[axis]) {
      offset += batch % stack.dims[axis] * stack.strides[axis];
    }
  }

  Row RowFrom(int64_t row, int64_t column) const {
    return RowAt(array, offset + row * down + column * across, across);
  }

  // A tile as rows of floats, and the distance between them.
  std::pair<const float*, int64_t> Tile(int64_t row, int64_t rows, int64_t column, int64_t columns,
                                        Scratch& scratch) const {
    const Row first = RowFrom(row, column);
    if (first.holds<float>() && (down >= columns || rows == 1)) {
      return {reinterpret_cast<const float*>(first.data), std::max(down, columns)};
    }
    float* tile = scratch.Get(rows * columns);
    for (int64_t i = 0; i < rows; ++i) {
      ReadRow(RowFrom(row + i, column), columns, tile + i * columns);
    }
    return {tile, columns};
  }

  const Array& array;
  int64_t offset = 0;
  int64_t down;
  int64_t across;
};

// The operands have the batch axes of `out`, and `bias` its shape.
void MultiplyFloats(const Array& a, const Array& b, const Array& bias, const Array& out) {
  const int64_t rows = out.dim(-2);
  const int64_t columns = out.dim(-1);
  const int64_t depth = a.dim(-1);
  const int64_t tile_rows = TileSize(rows, kTileRows, 4);
  const int64_t tile_columns = TileSize(columns, kTileColumns, 48);
  const int64_t tile_depth = TileSize(depth, kTileDepth, 16);
  const int64_t down = (rows + tile_rows - 1) / tile_rows;
  const int64_t across = (columns + tile_columns - 1) / tile_columns;
  const int64_t down_b = b.strides[b.axis(-2)];
  const bool flip = depth > 1 && (columns == 1 || std::abs(down_b) < std::abs(b.strides.back()));
  const Array right = flip ? Transposed(b) : b;
  const int64_t tiles = out.size() / (rows * columns) * down * across;
  const int64_t cost = (tile_rows / 8 + 1) * tile_columns * (depth + 8);
  ParallelFor(tiles, cost, [&](int64_t begin, int64_t end) {
    Scratch scratch[3];
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t batch = tile / (down * across);
      const int64_t row = tile % down * tile_rows;
      const int64_t column = tile / down % across * tile_columns;
      const MatrixView result(out, batch);
      const MatrixView start(bias, batch);
      Gemm p = {.rows = std::min(tile_rows, rows - row),
                .columns = std::min(tile_columns, columns - column),
                .b_transposed = flip};
      const bool in_place = out.dtype == DType::kFp32;
      p.c = in_place ? reinterpret_cast<float*>(result.RowFrom(row, column).data)
                     : scratch[2].Get(p.rows * p.columns);
      p.c_stride = in_place ? columns : p.columns;
      for (int64_t i = 0; i < p.rows; ++i) {
        ReadRow(start.RowFrom(row + i, column), p.columns, p.c + i * p.c_stride);
      }
      for (int64_t k = 0; k < depth; k += tile_depth) {
        p.depth = std::min(tile_depth, depth - k);
        std::tie(p.a, p.a_stride) = MatrixView(a, batch).Tile(row, p.rows, k, p.depth, scratch[0]);
        const MatrixView other(right, batch);
        std::tie(p.b, p.b_stride) = flip ? other.Tile(column, p.columns, k, p.depth, scratch[1])
                                         : other.Tile(k, p.depth, column, p.columns, scratch[1]);
        BestSimd().gemm(p);
      }
      for (int64_t i = 0; i < p.rows && !in_place; ++i) {
        StoreRow(p.c + i * p.c_stride, p.columns, result.RowFrom(row + i, column));
      }
    }
  });
}

// For integers, doubles and folding, where exactness matters more than speed.
void MultiplyDoubles(const Array& a, const Array& b, const Array& bias, const Array& out) {
  const int64_t rows = out.dim(-2);
  const int64_t columns = out.dim(-1);
  const int64_t depth = a.dim(-1);
  ParallelFor(out.size() / columns, columns * depth, [&](int64_t begin, int64_t end) {
    std::vector<double> left(static_cast<size_t>(depth + 1));
    std::vector<double> right(static_cast<size_t>(columns));
    std::vector<double> sums(right.size());
    for (int64_t i = begin; i < end; ++i) {
      const MatrixView other(b, i / rows);
      ReadRow(MatrixView(a, i / rows).RowFrom(i % rows, 0), depth, left.data());
      ReadRow(MatrixView(bias, i / rows).RowFrom(i % rows, 0), columns, sums.data());
      for (int64_t k = 0; k < depth; ++k) {
        const double* row = LoadRow(other.RowFrom(k, 0), columns, right.data());
        for (int64_t j = 0; j < columns; ++j) sums[j] += left[k] * row[j];
      }
      StoreRow(sums.data(), columns, RowAt(out, i * columns));
    }
  });
}

// An operand of an einsum, with a letter for each axis.
struct Term {
  bool Has(char letter) const { return llvm::is_contained(letters, letter); }
  int64_t Size(char letter) const { return array.dims[letters.find(letter)]; }

  // With its axes in this order; one that it lacks has size 1.
  Array As(const std::string& order) const {
    Array full = array;
    std::string names = letters;
    Dims perm;
    for (const char letter : order) {
      if (!Has(letter)) {
        full = AddAxis(full, -1);
        names += letter;
      }
      perm.push_back(static_cast<int64_t>(names.find(letter)));
    }
    return Transpose(full, perm);
  }

  // Sums over the axes whose letters are not `needed`.
  void Keep(const std::string& needed, DType dtype) {
    for (auto axis = static_cast<int64_t>(letters.size()); axis-- > 0;) {
      if (llvm::is_contained(needed, letters[axis])) continue;
      array = Pick(Reduce(Reduction::kSum, array, {axis}, dtype), axis, 0);
      letters.erase(letters.begin() + axis);
    }
  }

  Array array;
  std::string letters;
};

// "..." becomes digits, which count axes from the end.
std::string Spelt(llvm::StringRef term, size_t unnamed) {
  if (!term.contains("...")) return term.str();
  const auto [head, tail] = term.split("...");
  const std::string digits = "9876543210";
  Require(unnamed <= digits.size(), "the equation does not fit the inputs");
  return head.str() + digits.substr(digits.size() - unnamed) + tail.str();
}

Term Contract(Term a, Term b, const std::string& needed, DType dtype) {
  a.Keep(needed + b.letters, dtype);
  b.Keep(needed + a.letters, dtype);
  std::string batch;
  std::string left;
  std::string inner;
  std::string right;
  for (const char letter : a.letters) {
    (!b.Has(letter) ? left : llvm::is_contained(needed, letter) ? batch : inner) += letter;
  }
  llvm::copy_if(b.letters, std::back_inserter(right), [&](char c) { return !a.Has(c); });
  const auto sizes = [](const Term& term, const std::string& letters) {
    Dims dims;
    for (const char letter : letters) dims.push_back(term.Size(letter));
    return dims;
  };
  const Dims rows = sizes(a, left);
  const Dims columns = sizes(b, right);
  const Array product =
      MatMul(Reshape(a.As(batch + left + inner),
                     Joined({sizes(a, batch), {Product(rows), Product(sizes(a, inner))}})),
             Reshape(b.As(batch + inner + right),
                     Joined({sizes(b, batch), {Product(sizes(b, inner)), Product(columns)}})),
             dtype);
  return {Reshape(product, Joined({Axes(product.dims).drop_back(2), rows, columns})),
          batch + left + right};
}

}  // namespace

Array Transposed(const Array& x) { return x.rank() < 2 ? x : MoveAxis(x, -1, -2); }

Array MatMul(const Array& a, const Array& b, DType dtype, const Array& bias) {
  const Dims dims = Must(MatmulType(a.type(), b.type())).dims;
  Array left = a.rank() == 1 ? AddAxis(a, 0) : a;
  const Array right = b.rank() == 1 ? AddAxis(b, 1) : b;
  // With one matrix on the right, all the rows on the left make one product.
  if (right.rank() == 2) left = Reshape(left, {Product(Axes(left.dims).drop_back()), left.dim(-1)});
  const Array out = Array::Empty(dtype, Must(MatmulType(left.type(), right.type())).dims);
  if (out.size() == 0) return Reshape(out, dims);
  const Axes batch = Axes(out.dims).drop_back(2);
  const auto stacked = [&](const Array& x) {
    return Expand(x, Joined({batch, Axes(x.dims).take_back(2)}));
  };
  const Array start = Reshape(bias ? Expand(bias, dims) : Array::Full(dtype, dims, 0), out.dims);
  const auto multiply = Working(dtype) == DType::kFp32 ? MultiplyFloats : MultiplyDoubles;
  multiply(stacked(left), stacked(right), start, out);
  return Reshape(out, dims);
}

Array Einsum(std::string_view equation, llvm::ArrayRef<Array> operands, DType dtype) {
  std::string text(equation);
  std::erase(text, ' ');
  const auto [inputs, stated] = llvm::StringRef(text).split("->");
  llvm::SmallVector<llvm::StringRef, 4> parts;
  inputs.split(parts, ',');
  Require(parts.size() == operands.size(), "the equation does not fit the inputs");
  std::vector<Term> terms;
  terms.reserve(parts.size());
  size_t most_unnamed = 0;
  for (const auto& [part, array] : llvm::zip(parts, operands)) {
    const size_t unnamed = part.contains("...") ? array.dims.size() + 3 - part.size() : 0;
    const std::string letters = Spelt(part, unnamed);
    Require(letters.size() == array.dims.size(), "the equation does not fit the inputs");
    Require(llvm::all_of(letters, [&](char c) { return llvm::count(letters, c) == 1; }),
            "Seamline cannot compute an einsum that repeats a letter in one term");
    most_unnamed = std::max(most_unnamed, unnamed);
    terms.push_back({array, letters});
  }
  std::string output = inputs.size() < text.size() ? stated.str() : "...";
  for (char letter = 'A'; inputs.size() == text.size() && letter <= 'z'; ++letter) {
    if (inputs.count(letter) == 1) output += letter;
  }
  output = Spelt(output, most_unnamed);
  Term total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = output;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].letters;
    total = Contract(total, terms[i], needed, Working(dtype));
  }
  total.Keep(output, Working(dtype));
  return total.As(output);
}

Array Attention(const Array& query, const Array& key, const Array& value, const Array& mask,
                double scale, DType dtype) {
  constexpr DType kFloat = DType::kFp32;
  // The scores of a long sequence would outweigh every tensor of the model.
  constexpr int64_t kMostScores = int64_t{1} << 20;
  Require(query.rank() >= 2 && key.rank() >= 2, "needs matrices");
  const Type scores = Must(MatmulType(query.type(), key.type(), false, true));
  Array out = Array::Empty(dtype, Must(MatmulType(scores, value.type())).dims);
  if (out.size() == 0) return out;
  Array added = mask;
  if (mask.dtype == DType::kBool) {
    added = Select(mask, Array::Full(kFloat, {}, 0), Array::Full(kFloat, {}, -HUGE_VAL), kFloat);
  }
  if (added) added = Expand(added, scores.dims);
  const int64_t queries = query.dim(-2);
  const int64_t per_query = std::max<int64_t>(Product(scores.dims) / queries, 1);
  const int64_t step = std::max<int64_t>(kMostScores / per_query, 64);
  for (int64_t first = 0; first < queries; first += step) {
    const auto part = [&](const Array& x) {
      return x ? Slice(x, -2, first, std::min(step, queries - first)) : x;
    };
    const Array scaled = Map({"linear_activation", scale}, part(query), kFloat);
    const Array weights =
        Softmax(MatMul(scaled, Transposed(key), kFloat, part(added)), {-1}, kFloat);
    Copy(MatMul(weights, value, dtype), part(out));
  }
  return out;
}

}  // namespace seamline::eval
