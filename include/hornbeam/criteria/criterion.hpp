// The abstract base of every loss.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/rows.hpp"
#include "hornbeam/detail/criteria/guarded_buffer.hpp"
#include "hornbeam/detail/support/type_name.hpp"
#include "hornbeam/detail/threads/job.hpp"

namespace hornbeam {

enum class Task : std::uint8_t { kEither, kRegression, kClassification };

struct NodeSummary {
  double weight = 0;
  double impurity = 0;
  bool is_pure = false;  ///< The criterion cannot tell the rows apart, so the node is a leaf.
};

/// Places to cut sorted rows, ascending. Cut c puts the first c rows on the left.
using Cuts = std::span<const std::uint32_t>;

namespace detail {

/// The things that a criterion is asked, to name the method behind a bad answer.
enum class Answer : std::uint8_t { kImpurity, kValue, kScore };

/// One thread's means of scoring cuts. Unlike a criterion, it may keep state between calls.
class CutScorer {
 public:
  virtual ~CutScorer() = default;

  /// The calls up to the next `prepare` get these rows in one order or another.
  virtual void prepare(const Rows& /*node*/) {}

  /// As `Criterion::proxy_impurity_improvement`.
  virtual void score(const Rows& sorted, Cuts cuts, std::span<double> scores) = 0;

  /// For monotonic constraints: the last value of both children at each cut.
  virtual void children_values(const Rows& sorted, Cuts cuts, std::span<double> left,
                               std::span<double> right) = 0;

  /// Lets this job stop the scorer in the middle of a scan.
  void set_job(Job& job) { job_ = &job; }

 protected:
  void checkpoint() const {
    if (job_ != nullptr) job_->checkpoint();
  }

 private:
  Job* job_ = nullptr;
};

}  // namespace detail

/// Scores groups of rows, and knows nothing of features or thresholds. Subclass it and write
/// `node_impurity` and `node_value`; AdditiveCriterion and IncrementalCriterion are much faster
/// where they fit. Several threads call one criterion at once.
class Criterion {
 public:
  virtual ~Criterion() = default;

  /// The loss per unit of weight.
  [[nodiscard]] virtual double node_impurity(const Rows& rows) const = 0;

  /// Writes the `n_values` numbers that a node of these rows predicts.
  virtual void node_value(const Rows& rows, std::span<double> value) const = 0;

// IncrementalCriterion's users hide this name on purpose, and GCC would blame this line.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverloaded-virtual"
  /// Scores cuts of rows that are sorted by a feature: minus the sum of both children's weight
  /// times impurity, give or take a term that all cuts of a node share. -inf refuses a cut.
  /// This version takes quadratic time.
  virtual void proxy_impurity_improvement(const Rows& rows, Cuts cuts,
                                          std::span<double> scores) const {
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      scores[i] = -(loss(rows.before(cuts[i])) + loss(rows.from(cuts[i])));
    }
  }
#pragma GCC diagnostic pop

  /// What a split gains, per unit of its node's weight.
  [[nodiscard]] virtual double impurity_improvement(const Rows& left, const Rows& right,
                                                    const NodeSummary& node) const {
    return node.impurity - ((loss(left) + loss(right)) / node.weight);
  }

  /// Writes the node's value and returns the rest. Override it to share work between them.
  [[nodiscard]] virtual NodeSummary summarize(const Rows& rows, std::span<double> value) const {
    node_value(rows, value);
    return {rows.weight(), node_impurity(rows), are_alike(rows)};
  }

  [[nodiscard]] virtual Task task() const { return Task::kEither; }

  /// Throws if the loss is not defined for these targets. Called once, before growth.
  virtual void check(const Targets& /*targets*/) const {}

  /// Called after `check` if trees take the weights as they are, and not as chances to be drawn.
  /// It serves the built-in criteria: a plugin is not asked.
  virtual void check_weights_as_counts(const Targets& /*targets*/) const {}

  /// The numbers that a node predicts. A classifier needs one for each class.
  [[nodiscard]] virtual std::size_t n_values(const Targets& targets) const {
    return targets.n_slots();
  }

  /// False if a node's value is something else than a prediction of y, such as an effect or a rate.
  /// Whatever compares predictions with y then refuses the model.
  [[nodiscard]] virtual bool estimates_y() const { return true; }

  /// A name for each number that a regressor's node predicts, for rules and pictures; or none.
  [[nodiscard]] virtual std::vector<std::string> output_names() const { return {}; }

  /// False if the side data is known to play no part in a fit to these targets. Python then warns.
  [[nodiscard]] virtual bool reads_side_data(const Targets& /*targets*/) const { return true; }

  /// False spares `summarize` the check that it writes `n_values` numbers. That shows only beside
  /// a cheap loss, and a plugin is always checked.
  [[nodiscard]] virtual bool needs_values_checked() const { return true; }

  /// False if only whole splits are scored. Impurities are then NaN.
  [[nodiscard]] virtual bool has_impurity() const { return true; }

  [[nodiscard]] virtual std::unique_ptr<detail::CutScorer> make_scorer() const;

  [[nodiscard]] virtual std::string name() const { return detail::type_name(typeid(*this)); }

  [[nodiscard]] virtual std::string method_behind(detail::Answer answer) const {
    if (answer == detail::Answer::kScore) return "node_impurity or proxy_impurity_improvement";
    return answer == detail::Answer::kValue ? "node_value" : "node_impurity";
  }

 protected:
  /// Whether all rows have the same targets and side data.
  static bool are_alike(const Rows& rows) {
    return std::ranges::all_of(rows, [first = rows[0]](const Row& row) {
      return std::ranges::equal(row.targets, first.targets) &&
             std::ranges::equal(row.side_data, first.side_data);
    });
  }

  /// In its place, for a criterion that reads no side data.
  static bool have_same_targets(const Rows& rows) {
    return std::ranges::all_of(rows, [first = rows[0]](const Row& row) {
      return std::ranges::equal(row.targets, first.targets);
    });
  }

 private:
  [[nodiscard]] double loss(const Rows& rows) const { return rows.weight() * node_impurity(rows); }
};

namespace detail {

/// Reports NaN, or an infinity where none can be used, as the fault of the method that gave it.
[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_answer(const Criterion& criterion,
                                                                 Answer answer) {
  refuse(criterion.name(), ".", criterion.method_behind(answer), " gave NaN",
         answer == Answer::kValue ? "" : " or an infinity",
         answer == Answer::kScore ? " for a possible split" : " for a node");
}

/// Reports a read past the end as the fault of the criterion that was called.
[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_read(const Criterion& criterion,
                                                               const ReadPastEnd& error) {
  refuse(criterion.name(), " ", error.what());
}

/// A criterion that forgot `task()` gets one place where it expects one for each class.
inline const char* advice_on_task(const Criterion& criterion, std::size_t n_places) {
  return criterion.task() == Task::kEither && n_places == 1 ? kTaskAdvice : "";
}

/// Has `write(group, value)` fill each group's `n_values` places, and refuses any other count.
template <class Write>
void collect_values(const Criterion& criterion, GuardedBuffer& buffer, std::span<double> values,
                    std::size_t n_values, const Write& write) {
  const auto written = buffer.fill(values, n_values, GuardedBuffer::kBlank, write);
  if (written == GuardedBuffer::Written::kAll) return;
  refuse(criterion.name(), ".", criterion.method_behind(Answer::kValue), " wrote ",
         written == GuardedBuffer::Written::kTooMany ? "more" : "fewer",
         " numbers than n_values, which is ", n_values,
         "; write each of them, or override n_values(targets)",
         advice_on_task(criterion, n_values));
}

/// The last number of the rows' value, which is what a monotonic constraint orders.
inline double last_value(const Criterion& criterion, GuardedBuffer& buffer, const Rows& rows,
                         std::span<double> value) {
  collect_values(criterion, buffer, value, value.size(),
                 [&](std::size_t, std::span<double> own) { criterion.node_value(rows, own); });
  return value.back();
}

/// Scores cuts through a criterion's own const methods.
class StatelessScorer : public CutScorer {
 public:
  explicit StatelessScorer(const Criterion& criterion) : criterion_(&criterion) {}

  void score(const Rows& sorted, Cuts cuts, std::span<double> scores) override {
    buffer_.allow_for(sorted.size());
    const auto written = buffer_.fill(
        scores, scores.size(), GuardedBuffer::kBlank,
        [&](auto, auto own) { criterion_->proxy_impurity_improvement(sorted, cuts, own); });
    if (written == GuardedBuffer::Written::kAll) return;
    refuse(criterion_->name(), ".proxy_impurity_improvement wrote ",
           written == GuardedBuffer::Written::kTooMany ? "more" : "fewer",
           " scores than there are cuts");
  }

  void children_values(const Rows& sorted, Cuts cuts, std::span<double> left,
                       std::span<double> right) override {
    std::vector<double> value(criterion_->n_values(sorted.targets()));
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      left[i] = last_value(*criterion_, buffer_, sorted.before(cuts[i]), value);
      right[i] = last_value(*criterion_, buffer_, sorted.from(cuts[i]), value);
    }
  }

 private:
  const Criterion* criterion_;
  GuardedBuffer buffer_;
};

}  // namespace detail

inline std::unique_ptr<detail::CutScorer> Criterion::make_scorer() const {
  return std::make_unique<detail::StatelessScorer>(*this);
}

}  // namespace hornbeam
