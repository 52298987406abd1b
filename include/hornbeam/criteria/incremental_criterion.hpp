// The base for a loss that is no function of sums, but can follow a moving cut.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>

#include "hornbeam/criteria/criterion.hpp"

namespace hornbeam {

/// Besides Criterion's `node_impurity` and `node_value`, `Derived` writes:
///
///     void reset(const Rows& rows);         // sorted rows, all of them on the right
///     void update(std::size_t position);    // now the rows before `position` are on the left
///     double proxy_impurity_improvement();  // the score of that cut
///
/// and, if it gains by them:
///
///     void prepare(const Rows& rows);               // once for a node, before its resets
///     std::pair<double, double> children_values();  // at the cut, for monotonic constraints
///
/// Each thread calls these on its own copy, so they may change members.
template <class Derived>
class IncrementalCriterion : public Criterion {
 public:
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverloaded-virtual"
  /// Stands between Criterion's method of this name and Derived's, which Clang would warn of.
  void proxy_impurity_improvement() = delete;
#pragma GCC diagnostic pop

  [[nodiscard]] std::unique_ptr<detail::CutScorer> make_scorer() const final {
    constexpr bool kIsComplete = requires(Derived& derived, const Rows& rows) {
      derived.reset(rows);
      derived.update(rows.size());
      { derived.proxy_impurity_improvement() } -> std::convertible_to<double>;
    };
    static_assert(kIsComplete,
                  "an IncrementalCriterion needs reset(const Rows&), update(std::size_t) and "
                  "proxy_impurity_improvement(), beside node_impurity and node_value");
    // An abstract class gets its one error where it is registered or made.
    if constexpr (kIsComplete && !std::is_abstract_v<Derived>) {
      return std::make_unique<Scorer>(static_cast<const Derived&>(*this));
    }
    return nullptr;
  }

 private:
  class Scorer final : public detail::StatelessScorer {
   public:
    explicit Scorer(const Derived& criterion)
        : detail::StatelessScorer(criterion), own_(criterion) {}

    void prepare([[maybe_unused]] const Rows& node) override {
      if constexpr (requires { own_.prepare(node); }) own_.prepare(node);
    }

    void score(const Rows& sorted, Cuts cuts, std::span<double> scores) override {
      sweep(sorted, cuts, [&](std::size_t i) { scores[i] = own_.proxy_impurity_improvement(); });
    }

    void children_values(const Rows& sorted, Cuts cuts, std::span<double> left,
                         std::span<double> right) override {
      if constexpr (requires { own_.children_values(); }) {
        sweep(sorted, cuts,
              [&](std::size_t i) { std::tie(left[i], right[i]) = own_.children_values(); });
      } else {
        detail::StatelessScorer::children_values(sorted, cuts, left, right);
      }
    }

   private:
    template <class AtCut>
    void sweep(const Rows& sorted, Cuts cuts, const AtCut& at_cut) {
      constexpr std::size_t kCutsPerCheckpoint = 4096;
      own_.reset(sorted);
      for (std::size_t i = 0; i < cuts.size(); ++i) {
        own_.update(cuts[i]);
        at_cut(i);
        if ((i + 1) % kCutsPerCheckpoint == 0) checkpoint();
      }
    }

    Derived own_;
  };
};

}  // namespace hornbeam
