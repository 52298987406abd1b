// The oracle: it tries every split, and scores each from scratch.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "helpers/plain_losses.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::test {

using namespace detail;

/// Scores a split as a whole, per unit of weight.
using PlainGain = double (*)(plain::Points left, plain::Points right);

/// Of the library it uses only the draw of features and their values; it never asks the criterion.
class NaiveSplitter : public Splitter {
 public:
  explicit NaiveSplitter(plain::Loss loss) : loss_(loss) {}
  explicit NaiveSplitter(PlainGain gain) : gain_(gain) {}

  SplitRecord node_split(const Node& node) override {
    candidates_.clear();
    impurity_ = loss_ != nullptr ? impurity_of(node.rows) : 0;
    Random random(node.key);
    for_each_feature(node, random, [&](std::uint32_t feature) { return propose(node, feature); });
    if (candidates_.empty()) return {};

    // Candidates stand in the order of the tie rule: by draw, by threshold, missing values right
    // then left.
    const double best = std::ranges::max(candidates_, {}, &Candidate::improvement).improvement;
    const double band = kTieTolerance * (loss_ != nullptr ? impurity_ : std::abs(best));
    if (best == -kInfinity || best < -band) return {};
    std::erase_if(candidates_, [&](const Candidate& it) { return it.improvement < best - band; });
    if (best <= (loss_ != nullptr ? band : 0)) {
      const double most = std::ranges::max(candidates_, {}, &Candidate::lighter_side).lighter_side;
      std::erase_if(candidates_, [most](const Candidate& it) {
        return it.lighter_side < most * (1 - kTieTolerance);
      });
    }
    SplitRecord winner = candidates_.front();
    winner.improvement = std::max(winner.improvement, 0.0);
    return winner;
  }

 private:
  struct Candidate : SplitRecord {
    double lighter_side;
  };

  bool propose(const Node& node, std::uint32_t feature) {
    const std::span<const double> column = values(node, feature);
    std::set<double> distinct;
    bool has_missing = false;
    for (const double value : column) {
      has_missing |= std::isnan(value);
      if (!std::isnan(value)) distinct.insert(value);
    }
    const std::vector<double> sorted(distinct.begin(), distinct.end());
    for (std::size_t i = 1; i < sorted.size(); ++i) {
      const double middle = (sorted[i - 1] + sorted[i]) / 2;
      const double threshold = middle < sorted[i] ? middle : sorted[i - 1];
      consider(node, column, {feature, threshold, false});
      if (has_missing) consider(node, column, {feature, threshold, true});
    }
    if (has_missing && !sorted.empty()) consider(node, column, {feature, kInfinity, false});
    return sorted.size() + (has_missing ? 1 : 0) > 1;
  }

  void consider(const Node& node, std::span<const double> column, SplitRecord split) {
    const std::size_t n_outputs = node.rows.targets().n_outputs;
    double loss = 0;
    for (std::size_t output = 0; output < n_outputs; ++output) {
      left_.clear();
      right_.clear();
      for (std::size_t i = 0; i < column.size(); ++i) {
        const bool is_left =
            std::isnan(column[i]) ? split.missing_left : column[i] <= split.threshold;
        (is_left ? left_ : right_).push_back({node.rows[i].targets[output], node.rows[i].weight});
      }
      if (!admits_sides(node, settings().direction(split.feature))) return;
      if (loss_ != nullptr) loss += loss_(left_) + loss_(right_);
    }
    const double weight = node.summary.weight * static_cast<double>(n_outputs);
    split.improvement = loss_ != nullptr ? impurity_ - (loss / weight) : gain_(left_, right_);
    candidates_.push_back({split, std::min(plain::weight(left_), plain::weight(right_))});
  }

  [[nodiscard]] bool admits_sides(const Node& node, int direction) const {
    if (std::min(left_.size(), right_.size()) < settings().min_samples_leaf) return false;
    if (std::min(plain::weight(left_), plain::weight(right_)) < min_weight_leaf()) return false;
    if (direction == 0) return true;
    const double lower = plain::mean(direction > 0 ? left_ : right_);
    const double upper = plain::mean(direction > 0 ? right_ : left_);
    return node.bounds.lower <= lower && lower <= upper && upper <= node.bounds.upper;
  }

  [[nodiscard]] double impurity_of(const Rows& rows) const {
    const std::size_t n_outputs = rows.targets().n_outputs;
    double impurity = 0;
    for (std::size_t output = 0; output < n_outputs; ++output) {
      std::vector<plain::Point> points;
      for (const Row& row : rows) points.push_back({row.targets[output], row.weight});
      impurity += loss_(points) / plain::weight(points);
    }
    return impurity / static_cast<double>(n_outputs);
  }

  plain::Loss loss_ = nullptr;
  PlainGain gain_ = nullptr;
  double impurity_ = 0;
  std::vector<Candidate> candidates_;
  std::vector<plain::Point> left_;
  std::vector<plain::Point> right_;
};

}  // namespace hornbeam::test
