// Criteria of sums and of rows that are written in Python, as the core sees them.
#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "bridged.hpp"
#include "hornbeam/detail/criteria/block_criterion.hpp"

namespace hornbeam::python {
namespace {

/// Enough splits or groups to hide the cost of NumPy's calls, and few enough to stay in the cache.
constexpr std::size_t kItemsPerCall = 8192;

/// The items `[first, first + size)` of a block, which go to Python in one call.
struct Part {
  std::size_t first;
  std::size_t size;

  [[nodiscard]] TotalsBlock of(const TotalsBlock& block) const {
    return {block.numbers + first, size, block.pitch, block.n_statistics};
  }
};

/// One scan of a large node can exceed a call's worth by far, so it goes over in even parts.
template <class Use>
void for_each_part(std::size_t size, const Use& use) {
  const std::size_t n_parts = (size + kItemsPerCall - 1) / kItemsPerCall;
  for (std::size_t part = 0; part < n_parts; ++part) {
    const std::size_t first = size * part / n_parts;
    use(Part{first, (size * (part + 1) / n_parts) - first});
  }
}

/// A copy of blocks of one size, side by side, with a row for the weights and for each sum.
/// It is made without the GIL.
class CopiedTotals {
 public:
  CopiedTotals(std::initializer_list<TotalsBlock> blocks)
      : height_(1 + blocks.begin()->n_statistics),
        size_(blocks.size() * blocks.begin()->size),
        numbers_(std::make_unique_for_overwrite<Numbers>(height_ * size_)) {
    double* next = numbers_.get();
    for (const TotalsBlock& block : blocks) {
      for (std::size_t j = 0; j < height_; ++j)
        std::copy_n(block.numbers + (j * block.pitch), block.size, next + (j * size_));
      next += block.size;
    }
  }

  /// Python owns the copy from here on, so a criterion may keep it.
  py::array_t<double> release() {
    const py::capsule owner(numbers_.get(),
                            [](void* numbers) { delete[] static_cast<double*>(numbers); });
    return py::array_t<double>({height_, size_}, numbers_.release(), owner);
  }

 private:
  using Numbers = double[];  // NOLINT(*-c-arrays): a vector would fill it with zeros first.

  std::size_t height_;
  std::size_t size_;
  std::unique_ptr<Numbers> numbers_;
};

class PythonAdditive final : public Bridged<BlockCriterion> {
 public:
  explicit PythonAdditive(py::object source)
      : Bridged(std::move(source)),
        statistics_(bridge("statistics")),
        score_(program_of(bridge("formula").cast<std::string>().c_str())),
        value_(program_of("value")),
        traits_{.formula = formula_named(bridge("formula").cast<std::string>()),
                .has_value = bridge("has_value").cast<bool>(),
                .is_rational = score_ != nullptr && score_ != value_ && score_->is_rational(),
                .block_size = score_ != nullptr ? kCompiledBlockSize : kItemsPerCall} {}

  [[nodiscard]] AdditiveTraits traits() const override { return traits_; }

  [[nodiscard]] std::size_t n_statistics(const Targets& /*targets*/) const override {
    return static_cast<std::size_t>(statistics_.shape(1));
  }

  void check(const Targets& targets) const override {
    require(std::cmp_equal(statistics_.shape(0), targets.n_rows()), name(),
            " was prepared for other rows");
  }

  void write_statistics(const Rows& rows, std::span<double> statistics) const override {
    const std::size_t k = n_statistics(rows.targets());
    const double* all = statistics_.data();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::copy_n(all + (rows.indices()[i] * k), k, &statistics[i * k]);
    }
  }

  void score_splits(const TotalsBlock& left, const TotalsBlock& right,
                    std::span<double> scores) const override {
    if (score_ != nullptr) return run_score(left, right, scores);
    for_each_part(scores.size(), [&](Part part) {
      const std::span<double> own = scores.subspan(part.first, part.size);
      if (has_impurity()) return score_by_impurities({part.of(left), part.of(right)}, own);
      ask("gains", own, CopiedTotals{part.of(left)}, CopiedTotals{part.of(right)});
    });
  }

  void score_groups(const TotalsBlock& groups, std::span<double> answers) const override {
    if (score_ == nullptr) return ask_in_parts("impurities", answers, groups);
    score_->run({inputs_of(groups)}, groups.size, answers.data(), 0);
  }

  void write_values(const TotalsBlock& groups, std::span<double> values) const override {
    if (value_ == nullptr) return ask_in_parts("values", values, groups);
    value_->run_by_item(inputs_of(groups), values);
  }

 private:
  static Formula formula_named(const std::string& method) {
    if (method == "value") return Formula::kInfluence;
    return method == "gain" ? Formula::kGain : Formula::kImpurity;
  }

  static Inputs inputs_of(const TotalsBlock& block) { return {block.numbers, block.pitch}; }

  void run_score(const TotalsBlock& left, const TotalsBlock& right,
                 std::span<double> scores) const {
    const std::size_t n = scores.size();
    if (!has_impurity())
      return score_->run({inputs_of(left), inputs_of(right)}, n, scores.data(), 0);
    thread_local Scratch<double> memory;
    double* on_right = memory.take(n);
    score_->run({inputs_of(left)}, n, scores.data(), 0);
    score_->run({inputs_of(right)}, n, on_right, 0);
    vectorized([=] {
      tabulate(scores, [&](std::size_t i, double on_left) {
        return -((left.numbers[i] * on_left) + (right.numbers[i] * on_right[i]));
      });
    });
  }

  /// One call covers the left sides and then the right ones.
  void score_by_impurities(CopiedTotals sides, std::span<double> scores) const {
    const std::size_t n = scores.size();
    const py::gil_scoped_acquire gil;
    const py::array_t<double> totals = sides.release();
    const Array<double> answer = bridge("impurities")(totals);
    tabulate(scores, [n, weight = totals.data(), impurity = numbers_of(answer, 2 * n)](auto i) {
      return -((weight[i] * impurity[i]) + (weight[n + i] * impurity[n + i]));
    });
  }

  void ask_in_parts(const char* method, std::span<double> out, const TotalsBlock& groups) const {
    for_each_part(groups.size, [&](Part part) {
      const std::size_t width = out.size() / groups.size;
      ask(method, out.subspan(part.first * width, part.size * width),
          CopiedTotals{part.of(groups)});
    });
  }

  template <class... Copies>
  void ask(const char* method, std::span<double> out, Copies... copies) const {
    const py::gil_scoped_acquire gil;
    copy_answer(bridge(method)(copies.release()...), out);
  }

  Array<double> statistics_;  ///< Of all rows, row after row.
  const Program* score_;
  const Program* value_;
  AdditiveTraits traits_;
};

class PythonRowwise final : public Bridged<Criterion> {
 public:
  using Bridged::Bridged;

  [[nodiscard]] double node_impurity(const Rows& rows) const override {
    const py::gil_scoped_acquire gil;
    return bridge("impurity")(to_python(rows)).cast<double>();
  }

  void node_value(const Rows& rows, std::span<double> value) const override {
    const py::gil_scoped_acquire gil;
    copy_answer(bridge("value")(to_python(rows)), value);
  }

  void proxy_impurity_improvement(const Rows& rows, Cuts cuts,
                                  std::span<double> scores) const override {
    const py::gil_scoped_acquire gil;
    copy_answer(bridge("score_cuts")(to_python(rows), copy_of(cuts)), scores);
  }

  /// The bridge itself refuses what is wrong with a proxy's scores.
  [[nodiscard]] std::string method_behind(Answer answer) const override {
    return answer == Answer::kValue ? "node_value" : "node_impurity";
  }
};

}  // namespace

void bind_python_criteria(py::module_& module) {
  bind_bridged<PythonAdditive>(module, "PythonAdditive")
      .def_property_readonly(
          "formula", [](const PythonAdditive& own) -> py::object { return own.bridge("formula"); });
  bind_bridged<PythonRowwise>(module, "PythonRowwise");
}

}  // namespace hornbeam::python
