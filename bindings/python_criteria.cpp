// Criteria written in Python, as the core sees them. Each wraps a bridge from
// hornbeam/_criteria/bridges.py, which calls the user's methods and checks their answers.
#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "arrays.hpp"
#include "bindings.hpp"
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

const double* numbers_of(const Array<double>& answer, std::size_t size) {
  require(std::cmp_equal(answer.size(), size), "a bridge gave an answer of the wrong size");
  return answer.data();
}

void copy_answer(const Array<double>& answer, std::span<double> out) {
  std::copy_n(numbers_of(answer, out.size()), out.size(), out.begin());
}

/// What both adapters know without the GIL.
template <class Base>
class Bridged : public Base {
 public:
  explicit Bridged(py::object bridge)
      : bridge_(std::move(bridge)),
        name_(bridge_.attr("name").cast<std::string>()),
        n_values_(bridge_.attr("n_values").cast<std::size_t>()),
        estimates_y_(bridge_.attr("estimates_y").cast<bool>()) {}

  [[nodiscard]] std::string name() const final { return name_; }
  [[nodiscard]] std::size_t n_values(const Targets& /*targets*/) const final { return n_values_; }
  [[nodiscard]] bool estimates_y() const final { return estimates_y_; }

 protected:
  [[nodiscard]] auto bridge(const char* attribute) const { return bridge_.attr(attribute); }

 private:
  py::object bridge_;
  std::string name_;
  std::size_t n_values_;
  bool estimates_y_;
};

class PythonAdditive final : public Bridged<BlockCriterion> {
 public:
  explicit PythonAdditive(py::object source)
      : Bridged(std::move(source)),
        statistics_(bridge("statistics")),
        traits_{.formula = bridge("has_gain").cast<bool>() ? Formula::kGain : Formula::kImpurity,
                .has_value = bridge("has_value").cast<bool>(),
                .block_size = kItemsPerCall},
        reads_side_data_(bridge("reads_side_data").cast<bool>()) {}

  [[nodiscard]] AdditiveTraits traits() const override { return traits_; }

  [[nodiscard]] bool reads_side_data(const Targets& /*targets*/) const override {
    return reads_side_data_;
  }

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
    for_each_part(scores.size(), [&](Part part) {
      const std::span<double> own = scores.subspan(part.first, part.size);
      if (has_impurity()) return score_by_impurities({part.of(left), part.of(right)}, own);
      ask("gains", own, CopiedTotals{part.of(left)}, CopiedTotals{part.of(right)});
    });
  }

  void score_groups(const TotalsBlock& groups, std::span<double> answers) const override {
    ask_in_parts("impurities", answers, groups);
  }

  void write_values(const TotalsBlock& groups, std::span<double> values) const override {
    ask_in_parts("values", values, groups);
  }

 private:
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
  AdditiveTraits traits_;
  bool reads_side_data_;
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

 private:
  static py::array_t<py::ssize_t> copy_of(std::span<const RowIndex> indices) {
    py::array_t<py::ssize_t> copy(std::ssize(indices));
    std::ranges::copy(indices, copy.mutable_data());
    return copy;
  }

  [[nodiscard]] py::object to_python(const Rows& rows) const {
    py::array_t<double> weights(std::ssize(rows));
    std::ranges::transform(rows, weights.mutable_data(), &Row::weight);
    return bridge("rows")(copy_of(rows.indices()), weights);
  }
};

}  // namespace

void bind_python_criteria(py::module_& module) {
  py::class_<PythonAdditive, Criterion>(module, "PythonAdditive").def(py::init<py::object>());
  py::class_<PythonRowwise, Criterion>(module, "PythonRowwise").def(py::init<py::object>());
}

}  // namespace hornbeam::python
