// What the best and the random search over totals have in common.
#pragma once

#include <cstddef>
#include <span>

#include "hornbeam/detail/splitters/totals/block_scorer.hpp"
#include "hornbeam/splitters/splitter.hpp"

namespace hornbeam::detail {

/// `Source` is AdditiveSource or ClassSource. A subclass proposes each node's candidates.
template <class Source>
class TotalsSplitter : public Splitter {
 public:
  void start_fit(const SplitSettings& settings) override {
    Splitter::start_fit(settings);
    const auto* of_kind = dynamic_cast<const typename Source::CriterionKind*>(settings.criterion);
    if (of_kind == nullptr) {
      refuse("the splitter is specialised on another kind of criterion than ", criterion().name());
    }
    source_.start_fit(*of_kind, settings);
    is_symmetric_ = criterion().has_impurity() && settings.monotonic_cst.empty();
  }

  [[nodiscard]] std::size_t batch_rows() const override { return source_.block_size(); }

  SplitRecord node_split(const Node& node) final {
    SplitRecord record;
    split_all({&node, 1}, {&record, 1});
    return record;
  }

  void split_all(std::span<const Node> nodes, std::span<SplitRecord> records) final {
    scorer_.start_batch(source_, settings(), min_weight_leaf());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      scorer_.open(nodes[i], source_.load(nodes[i]), records[i]);
      propose(nodes[i]);
    }
    scorer_.finish_batch();
    if (scorer_.zero_gains().empty() || !balances_zero_gains()) return;
    for (const auto& zero_gain : scorer_.zero_gains()) {
      scorer_.reopen(zero_gain, source_.load(*zero_gain.node));
      propose(*zero_gain.node);
    }
    scorer_.finish_batch();
  }

  void summarize_all(std::span<Node> nodes, std::span<double> values) final {
    if (!source_.summarize_all(nodes, values)) Splitter::summarize_all(nodes, values);
  }

 protected:
  virtual void propose(const Node& node) = 0;

  /// Whether the rule of zero_gain.hpp applies. Random thresholds have no need of it.
  [[nodiscard]] virtual bool balances_zero_gains() const { return false; }

  [[nodiscard]] Source& source() { return source_; }
  [[nodiscard]] BlockScorer<Source>& scorer() { return scorer_; }

  /// Every feature that parts two rows scores the same, so the first to be drawn wins.
  [[nodiscard]] std::size_t n_features_wanted(const Node& node) const {
    return node.rows.size() == 2 && is_symmetric_ ? 1 : settings().max_features;
  }

 private:
  Source source_;
  BlockScorer<Source> scorer_;
  bool is_symmetric_ = false;
};

}  // namespace hornbeam::detail
