#include "targets/apple/specialise/context_proof.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

namespace seamline::apple {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return llvm::is_contained(words, word);
}

bool IsHidden(std::optional<double> fill) { return fill && *fill <= kHiddenScore; }

// What an elementwise op makes of operands of which some are known.
std::optional<double> FillThrough(const OpView& op, std::optional<double> x,
                                  std::optional<double> y) {
  const std::string_view type = op.type().base();
  if (type == "add" && (IsHidden(x) || IsHidden(y)) && !(x && y)) return kHiddenScore;
  if (type == "logical_and" && (x == 0 || y == 0)) return 0;
  if (type == "logical_or" && (x == 1 || y == 1)) return 1;
  if (!x) return std::nullopt;
  if (type == "logical_not") return *x == 0;
  if (type == "cast" && op.ResultType().dtype == DType::kBool) return *x != 0;
  if (type == "cast" && (IsFloat(op.ResultType().dtype) || *x == 0 || *x == 1)) return x;
  if (!y) return std::nullopt;
  if (type == "add") return *x + *y;
  if (type == "sub") return *x - *y;
  if (type == "mul") return *x * *y;
  if (type == "maximum") return std::max(*x, *y);
  if (type == "minimum") return std::min(*x, *y);
  if (type == "equal") return *x == *y;
  if (type == "not_equal") return *x != *y;
  return std::nullopt;
}

class ContextProver {
 public:
  explicit ContextProver(const ContextEnds& ends)
      : ends_(ends), module_(ends.longest.module), facts_(module_.num_values()) {}

  Result<ContextProof> Run(FunctionId function) && {
    const Block& body = module_[module_[function].body];
    SL_TRY(FindPadding(ends_.input));
    facts_[ends_.input].fill = ends_.fill;
    for (const OpId op : body.ops) {
      if (const Status status = Visit(op); !status.ok()) {
        return status.error().In(module_.Describe(op));
      }
    }
    for (const ValueId output : body.results) {
      if (!IsPadded(output) && !Moves(output)) continue;
      return Fail("the output '{}' grows with the context", module_[output].name);
    }
    return std::move(proof_);
  }

 private:
  struct Fact {
    bool fixed = false;          // the same in every call
    bool linear = false;         // an integer that the shapes decide; it may be fixed too
    int axis = -1;               // the padded one
    std::optional<double> fill;  // what the padding holds
  };

  bool IsFixed(ValueId v) const { return !v.valid() || IsWeight(module_, v) || facts_[v].fixed; }
  bool Moves(ValueId v) const { return v.valid() && facts_[v].linear && !facts_[v].fixed; }
  bool IsPadded(ValueId v) const { return v.valid() && facts_[v].axis >= 0; }
  // The padded axis, from -1 for the last; 0 if there is none.
  int AxisFromEnd(ValueId v) const {
    return IsPadded(v) ? facts_[v].axis - module_[v].type.rank() : 0;
  }

  Status Visit(OpId id) {
    const OpView op = ends_.longest.View(id);
    if (!op.op().blocks.empty()) return Fail("control flow cannot be followed");
    const auto& operands = op.op().operands;
    const auto& results = op.op().results;
    if (op.effect() == Effect::kNone &&
        llvm::all_of(operands, [&](const Operand& item) { return IsFixed(item.value); })) {
      for (const ValueId result : results) facts_[result].fixed = true;
      return {};
    }
    if (results.size() == 1 && IsLinear(op)) {
      facts_[results[0]] = {
          .fixed = ends_.shortest.IntsOf(results[0]) == ends_.longest.IntsOf(results[0]),
          .linear = true};
      return {};
    }
    for (const ValueId result : results) SL_TRY(FindPadding(result));
    const bool grows = llvm::any_of(results, [&](ValueId result) { return IsPadded(result); });
    const bool reads_padding =
        llvm::any_of(operands, [&](const Operand& item) { return IsPadded(item.value); });
    if (IsOneOf(op.type().base(), {"slice_by_index", "slice_by_size"})) return VisitSlice(op);
    if ((grows || reads_padding) && (results.size() != 1 || !KeepsPadding(op, results[0]))) {
      return Fail("padding the context would change its result");
    }
    for (size_t i = 0; i < operands.size(); ++i) {
      const ValueId value = operands[i].value;
      const bool is_extent = grows && IsOneOf(operands[i].name.str(), {"shape", "reps", "end"});
      if (is_extent && !IsFixed(value) && !Moves(value)) return Fail("a size cannot be followed");
      if (is_extent || !Moves(value)) continue;
      proof_.uses.push_back(
          Use(id, i, *ends_.shortest.IntsOf(value), *ends_.longest.IntsOf(value)));
    }
    return {};
  }

  PositionUse Use(OpId op, size_t operand, std::vector<int64_t> first,
                  std::vector<int64_t> last) const {
    for (size_t i = 0; i < last.size(); ++i) {
      last[i] = (last[i] - first[i]) / (ends_.length - ends_.tokens);
    }
    return {op, operand, std::move(first), std::move(last)};
  }

  Status FindPadding(ValueId value) {
    const Type& first = ends_.shortest.module[value].type;
    const Type& last = module_[value].type;
    if (!first.is_static() || !last.is_static() || first.rank() != last.rank()) {
      return Fail("the size of '{}' does not follow from those of the inputs", module_[value].name);
    }
    for (int axis = 0; axis < last.rank(); ++axis) {
      if (first.dims[axis] == last.dims[axis]) continue;
      if (IsPadded(value) || first.dims[axis] != ends_.tokens || last.dims[axis] != ends_.length) {
        return Fail("'{}' grows, but not as the context does", module_[value].name);
      }
      facts_[value].axis = axis;
    }
    return {};
  }

  bool IsLinear(const OpView& op) const {
    const ValueId result = op.op().results[0];
    const auto first = ends_.shortest.IntsOf(result);
    const auto last = ends_.longest.IntsOf(result);
    if (!first || !last || ends_.shortest.DimsOf(result) != ends_.longest.DimsOf(result)) {
      return false;
    }
    if (op.kind() == OpKind::kShape) return true;
    const std::string_view type = op.type().base();
    for (const Operand& operand : op.op().operands) {
      if (IsFixed(operand.value)) continue;
      const bool is_data = IsOneOf(operand.name.str(), {"x", "y", "a", "b", "values"});
      if (!Moves(operand.value) || !(is_data || type == "range_1d")) return false;
    }
    const ValueId x = op.Input("x");
    const ValueId y = op.Input("y");
    if (type == "mul") return IsFixed(x) || IsFixed(y);
    if (type == "range_1d") return IsFixed(op.Input("step"));
    if (type == "cast") {
      return op.ResultType().dtype != DType::kBool && ends_.shortest.IntsOf(x) == first &&
             ends_.longest.IntsOf(x) == last;
    }
    if (op.kind() == OpKind::kCompare || IsOneOf(type, {"real_div", "floor_div"})) {
      return first == last && StaysTheSame(op, *first);
    }
    return IsOneOf(type, {"add", "sub", "select", "gather"}) || op.kind() == OpKind::kReshape ||
           op.kind() == OpKind::kSlice || op.kind() == OpKind::kConcat;
  }

  // A comparison holds between the ends if x - y has one sign at both. A quotient does if it is
  // exact at both.
  bool StaysTheSame(const OpView& op, const std::vector<int64_t>& result) const {
    std::vector<int> signs;
    for (const ShapeSample* sample : {&ends_.shortest, &ends_.longest}) {
      const auto xs = sample->IntsOf(op.Input("x"));
      const auto ys = sample->IntsOf(op.Input("y"));
      for (const auto* side : {&xs, &ys}) {
        if (!*side || ((*side)->size() != 1 && (*side)->size() != result.size())) return false;
      }
      for (size_t i = 0; i < result.size(); ++i) {
        const int64_t x = (*xs)[i % xs->size()];
        const int64_t y = (*ys)[i % ys->size()];
        if (op.kind() != OpKind::kCompare && (y <= 0 || x != y * result[i])) return false;
        signs.push_back(x < y ? -1 : static_cast<int>(x > y));
      }
    }
    const auto middle = signs.begin() + std::ssize(result);
    if (IsOneOf(op.type().base(), {"equal", "not_equal"})) {
      return std::equal(signs.begin(), middle, middle);
    }
    return true;  // an order between two lines changes at most once
  }

  // What the operand holds where the result has its padding.
  std::optional<double> FillOf(const OpView& op, std::string_view name) const {
    const ValueId value = op.Input(name);
    if (!value.valid()) return std::nullopt;
    if (IsPadded(value)) return facts_[value].fill;
    return IsFixed(value) && op.TypeOf(value).elements() == 1 ? op.Double(name) : std::nullopt;
  }

  // For an op that reads or makes a padded tensor. Notes what its padding holds.
  bool KeepsPadding(const OpView& op, ValueId result) {
    const std::string_view type = op.type().base();
    const ValueId x = op.Input("x");
    std::optional<double>& fill = facts_[result].fill;
    if (type == "scaled_dot_product_attention") {
      const ValueId mask = op.Input("attn_mask");
      return AxisFromEnd(mask) == -1 && AxisFromEnd(op.Input("key")) == -2 &&
             AxisFromEnd(op.Input("value")) == -2 && !IsPadded(op.Input("query")) &&
             (op.TypeOf(mask).dtype == DType::kBool ? facts_[mask].fill == 0
                                                    : IsHidden(facts_[mask].fill));
    }
    if (type == "matmul") {
      const ValueId y = op.Input("y");
      const bool sums_x = AxisFromEnd(x) == (op.Bool("transpose_x") == true ? -2 : -1);
      const bool sums_y = AxisFromEnd(y) == (op.Bool("transpose_y") == true ? -1 : -2);
      if (!sums_x && !sums_y) return IsPadded(result);
      return sums_x && sums_y && (facts_[x].fill == 0 || facts_[y].fill == 0);
    }
    if (!IsPadded(result)) return false;
    if (type == "softmax") {
      const int64_t axis = op.Int("axis").value_or(-1);
      if (axis != facts_[x].axis && axis != AxisFromEnd(x)) return true;
      fill = 0;
      return IsHidden(facts_[x].fill);
    }
    if (type == "select") {
      const std::optional<double> condition = FillOf(op, "cond");
      const std::optional<double> a = FillOf(op, "a");
      const std::optional<double> b = FillOf(op, "b");
      if (condition) fill = *condition != 0 ? a : b;
      if (!condition && IsHidden(a) && IsHidden(b)) fill = kHiddenScore;
      return true;
    }
    if (type == "range_1d") return IsFixed(op.Input("start")) && IsFixed(op.Input("step"));
    if (type == "fill") {
      fill = FillOf(op, "value");
      return true;
    }
    switch (op.kind()) {
      case OpKind::kActivation:
      case OpKind::kUnary:
      case OpKind::kBinary:
      case OpKind::kCompare:
      case OpKind::kCast:
        fill = FillThrough(op, FillOf(op, "x"), FillOf(op, "y"));
        return true;
      case OpKind::kReshape: {
        const auto outer = [&](ValueId value) {
          return Product(
              llvm::ArrayRef<int64_t>(op.TypeOf(value).dims).take_front(facts_[value].axis));
        };
        fill = FillOf(op, "x");
        return IsPadded(x) && outer(x) == outer(result);
      }
      case OpKind::kConcat:
        return llvm::all_of(op.Inputs("values"), [&](ValueId part) { return IsPadded(part); });
      default:
        fill = FillOf(op, "x");
        return type == "transpose" || type == "tile";
    }
  }

  // Where a slice starts on each axis. Fails if a bound that moves is ever clamped or wrapped.
  Result<std::vector<int64_t>> SliceStarts(const OpView& op, const OpView& other) const {
    const Dims& dims = op.InputType("x").dims;
    const auto entry = [](const OpView& view, std::string_view name, size_t axis) -> int64_t {
      const auto entries = view.Ints(name);
      return entries && axis < entries->size() ? (*entries)[axis] : 0;
    };
    std::vector<int64_t> starts;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      for (const char* bound : {"begin", "end", "size"}) {
        const int64_t at = entry(op, bound, axis);
        if (entry(op, fmt::format("{}_mask", bound), axis) == 0 &&
            at != entry(other, bound, axis) && (at < 0 || at > dims[axis])) {
          return Fail("a bound leaves the tensor as the context grows");
        }
      }
      if (op.Has("stride") && entry(op, "stride", axis) != 1) return Fail("it has a stride");
      const int64_t begin = entry(op, "begin_mask", axis) != 0 ? 0 : entry(op, "begin", axis);
      starts.push_back(std::clamp<int64_t>(begin < 0 ? begin + dims[axis] : begin, 0, dims[axis]));
    }
    return starts;
  }

  Status VisitSlice(const OpView& op) {
    const ValueId x = op.Input("x");
    const ValueId result = op.op().results[0];
    bool moves = false;
    bool is_known = true;
    for (const Operand& operand : op.op().operands) {
      if (operand.name == "x") continue;
      moves = moves || Moves(operand.value);
      is_known = is_known && (IsFixed(operand.value) || Moves(operand.value));
    }
    if (Moves(x)) return Fail("it picks from sizes in a way that cannot be followed");
    if (!moves && !IsPadded(x) && !IsPadded(result)) return {};
    if (!is_known) return Fail("its bounds cannot be followed");
    const OpView shortest = ends_.shortest.View(op.id());
    SL_ASSIGN(const std::vector<int64_t> first, SliceStarts(shortest, op));
    SL_ASSIGN(const std::vector<int64_t> last, SliceStarts(op, shortest));

    const std::vector<int64_t> squeezed = op.Ints("squeeze_mask").value_or(std::vector<int64_t>());
    Dims size;
    int kept = 0;
    for (size_t axis = 0; axis < first.size(); ++axis) {
      const bool stays = axis >= squeezed.size() || squeezed[axis] == 0;
      const bool grows = stays && kept == facts_[result].axis;
      if (grows ? first[axis] != last[axis] : std::cmp_equal(axis, facts_[x].axis)) {
        return Fail("it counts from the end of the context");
      }
      size.push_back(stays ? op.ResultType().dims[kept++] : 1);
    }
    if (IsPadded(x)) facts_[result].fill = facts_[x].fill;
    if (first != last) proof_.slices.push_back({Use(op.id(), 0, first, last), std::move(size)});
    return {};
  }

  const ContextEnds& ends_;
  const Module& module_;
  IdMap<ValueId, Fact> facts_;
  ContextProof proof_;
};

}  // namespace

Result<ContextProof> ProveContext(FunctionId function, const ContextEnds& ends) {
  return ContextProver(ends).Run(function);
}

}  // namespace seamline::apple
