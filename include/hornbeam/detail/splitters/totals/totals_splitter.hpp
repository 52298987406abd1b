// What the best and the random search over totals have in common.
#pragma once

#include <cstddef>
#include <span>

#include "hornbeam/detail/splitters/totals/judge.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// `Source` is AdditiveSource or ClassSource. A subclass proposes each node's candidates.
template <class Source>
class TotalsSplitter : public Splitter {
 public:
  void start_fit(const SplitSettings& settings) override {
    Splitter::start_fit(settings);
    const auto* judged = dynamic_cast<const typename Source::Judged*>(settings.criterion);
    if (judged == nullptr) {
      refuse("the splitter is specialised on another kind of criterion than ", criterion().name());
    }
    source_.start_fit(*judged, settings);
    is_symmetric_ = criterion().has_impurity() && settings.monotonic_cst.empty();
  }

  [[nodiscard]] std::size_t batch_rows() const override { return source_.block_size(); }

  SplitRecord node_split(const Node& node) final {
    SplitRecord record;
    split_all({&node, 1}, {&record, 1});
    return record;
  }

  void split_all(std::span<const Node> nodes, std::span<SplitRecord> records) final {
    judge_.start_batch(source_, settings(), min_weight_leaf());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      judge_.open(nodes[i], source_.load(nodes[i]), records[i]);
      propose(nodes[i]);
    }
    judge_.finish_batch();
    if (judge_.zero_gains().empty() || !balances_zero_gains()) return;
    for (const auto& zero_gain : judge_.zero_gains()) {
      judge_.reopen(zero_gain, source_.load(*zero_gain.node));
      propose(*zero_gain.node);
    }
    judge_.finish_batch();
  }

  void summarize_all(std::span<Node> nodes, std::span<double> values) final {
    if (!source_.summarize_all(nodes, values)) Splitter::summarize_all(nodes, values);
  }

 protected:
  virtual void propose(const Node& node) = 0;

  /// Whether the rule of zero_gain.hpp applies. Random thresholds have no need of it.
  [[nodiscard]] virtual bool balances_zero_gains() const { return false; }

  [[nodiscard]] Source& source() { return source_; }
  [[nodiscard]] Judge<Source>& judge() { return judge_; }

  /// Every feature that parts two rows scores the same, so the first to be drawn wins.
  [[nodiscard]] std::size_t n_features_wanted(const Node& node) const {
    return node.rows.size() == 2 && is_symmetric_ ? 1 : settings().max_features;
  }

 private:
  Source source_;
  Judge<Source> judge_;
  bool is_symmetric_ = false;
};

}  // namespace hornbeam::detail
