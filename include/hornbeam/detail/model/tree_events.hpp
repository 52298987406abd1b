// What a survival tree holds beside its risks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hornbeam/data/table_view.hpp"
#include "hornbeam/detail/coding/reals.hpp"
#include "hornbeam/detail/model/split.hpp"
#include "hornbeam/detail/support/limits.hpp"

namespace hornbeam::detail {

/// A leaf's events of one cause at one time, which is an index into the forest's Timeline.
struct LeafEvents {
  std::uint32_t time;
  std::uint32_t cause;  ///< From 0.
  double weight;
  double at_risk;
};

/// What a picture says of a node.
struct NodeSurvival {
  std::uint32_t n_events;  ///< Distinct rows.
  std::uint32_t median;    ///< The count of times if survival stays above a half.
};

/// Each leaf's events, and each node's summary, in the very bytes of a model file: about four for
/// an event.
class TreeEvents {
 public:
  TreeEvents() = default;

  /// Trusts none of the bytes.
  TreeEvents(std::string bytes, std::size_t n_leaves) : bytes_(std::move(bytes)) {
    ByteReader in(bytes_);
    n_times_ = in.varint32();
    n_causes_ = in.varint32();
    require(n_times_ > 0 && n_causes_ > 0 && n_causes_ <= kMostCauses &&
                bytes_.size() <= std::numeric_limits<std::uint32_t>::max(),
            "a survival tree has too few or too many times, causes or events");
    starts_.reserve(n_leaves + 1);
    for (std::size_t leaf = 0; leaf < n_leaves; ++leaf) {
      starts_.push_back(static_cast<std::uint32_t>(bytes_.size() - in.n_left()));
      read_leaf(in, [this](const LeafEvents& own) {
        require(own.time < n_times_ && own.weight > 0 && own.weight <= own.at_risk &&
                    own.at_risk < 1e300,
                "a leaf has impossible events");
      });
    }
    starts_.push_back(static_cast<std::uint32_t>(bytes_.size() - in.n_left()));
    for (const NodeSurvival& node : nodes())
      require(node.median <= n_times_, "a node has an impossible median");
  }

  [[nodiscard]] bool empty() const { return n_times_ == 0; }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] std::size_t n_times() const { return n_times_; }
  [[nodiscard]] std::size_t n_causes() const { return n_causes_; }
  [[nodiscard]] std::size_t n_bytes(LeafIndex leaf) const {
    return starts_[leaf + 1] - starts_[leaf];
  }

  /// Calls `use(LeafEvents)` in the order of time, and then of cause.
  template <class Use>
  void for_each(LeafIndex leaf, const Use& use) const {
    ByteReader in(bytes().substr(starts_[leaf]));
    read_leaf(in, use);
  }

  /// In preorder.
  [[nodiscard]] std::vector<NodeSurvival> nodes() const {
    ByteReader in(bytes().substr(starts_.back()));
    std::vector<NodeSurvival> nodes((2 * starts_.size()) - 3);
    for (NodeSurvival& node : nodes) node = {in.varint32(), in.varint32()};
    in.finish();
    return nodes;
  }

  class Writer {
   public:
    Writer(std::size_t n_times, std::size_t n_causes) : n_causes_(n_causes) {
      out_.varint(n_times);
      out_.varint(n_causes);
    }

    /// From left to right.
    void add_leaf(const std::vector<LeafEvents>& events) {
      ++n_leaves_;
      out_.varint(events.size());
      for (std::uint32_t last = 0; const LeafEvents& own : events) {
        out_.varint(((own.time - std::exchange(last, own.time)) * n_causes_) + own.cause);
        write_real(out_, own.weight);
        write_real(out_, own.at_risk);
      }
    }

    TreeEvents finish(const std::vector<NodeSurvival>& nodes) && {
      for (const NodeSurvival& node : nodes) {
        out_.varint(node.n_events);
        out_.varint(node.median);
      }
      return {std::string(out_.view()), n_leaves_};
    }

   private:
    std::size_t n_causes_;
    std::size_t n_leaves_ = 0;
    ByteWriter out_;
  };

 private:
  template <class Use>
  void read_leaf(ByteReader& in, const Use& use) const {
    std::uint64_t time = 0;
    for (std::size_t n = in.count(3); n > 0; --n) {
      const std::uint64_t head = in.varint();
      const std::uint64_t step = n_causes_ == 1 ? head : head / n_causes_;
      time = std::min<std::uint64_t>(time + std::min<std::uint64_t>(step, n_times_), n_times_);
      const double weight = read_real(in);
      use(LeafEvents{static_cast<std::uint32_t>(time),
                     static_cast<std::uint32_t>(head - (step * n_causes_)), weight, read_real(in)});
    }
  }

  std::string bytes_;
  std::uint32_t n_times_ = 0;
  std::uint32_t n_causes_ = 0;
  std::vector<std::uint32_t> starts_;  ///< Of each leaf, and then of the nodes.
};

}  // namespace hornbeam::detail
