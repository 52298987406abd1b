// A model as the tagged sections of its file.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hornbeam/detail/file/description_sections.hpp"
#include "hornbeam/detail/file/tree_decoder.hpp"
#include "hornbeam/detail/file/tree_encoder.hpp"
#include "hornbeam/detail/threads/job.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam::detail {

inline constexpr double kNanosecondsPerNode = 50;

/// A file has a byte for each feature and a label for each level and class. That is what lets its
/// reader refuse a huge count of them by the file's size.
inline std::vector<ColumnCoding> columns_of(const Forest& forest) {
  if (!forest.description().columns.empty()) return forest.description().columns;
  std::vector<ColumnCoding> columns(forest.shape().n_features);
  for (const SharedTree& tree : forest.trees()) {
    for (const LevelOrder& order : tree->compact().splits.orders()) {
      ColumnCoding& column = columns[order.feature()];
      if (order.n_levels() > column.n_levels()) column = ColumnCoding::coded(order.n_levels());
    }
  }
  return columns;
}

inline std::vector<Classes> classes_of(const Forest& forest) {
  if (!forest.description().classes.empty()) return forest.description().classes;
  std::vector<Classes> classes;
  for (const std::uint32_t n_classes : forest.shape().n_classes) {
    std::vector<Label>& labels = classes.emplace_back(Classes{{}, "i8"}).labels;
    for (std::uint32_t index = 0; index < n_classes; ++index) {
      labels.push_back(Label::integer(index));
    }
  }
  return classes;
}

inline std::vector<ByteWriter> write_trees(const Forest& forest, Job& job) {
  std::vector<ByteWriter> sections(forest.n_trees());
  const auto n_nodes = static_cast<double>(forest.n_trees() * forest.tree(0).n_nodes());
  job.for_each(sections.size(), job.workers_for(sections.size(), kNanosecondsPerNode * n_nodes),
               [&](std::size_t tree, std::size_t /*worker*/) {
                 ByteWriter out;  // Neighbours in `sections` would share a cache line.
                 TreeEncoder(forest.tree(tree), out).write();
                 sections[tree] = std::move(out);
               });
  return sections;
}

/// A choice for each tree, as runs of trees that share one.
template <class ChoiceOf>
void write_runs(ByteWriter& out, std::span<const SharedTree> trees, const ChoiceOf& choice_of) {
  while (!trees.empty()) {
    const auto choice = choice_of(trees.front()->compact());
    const auto end = std::ranges::find_if(
        trees, [&](const SharedTree& tree) { return choice_of(tree->compact()) != choice; });
    out.varint(static_cast<std::uint64_t>(end - trees.begin()));
    out.varint(static_cast<std::uint64_t>(choice));
    trees = {end, trees.end()};
  }
}

/// Trees past the last run get the choice 0.
template <class Choice>
std::vector<Choice> read_runs(std::string_view section, std::size_t n_trees, Choice last) {
  std::vector<Choice> choices;
  for (ByteReader in(section); in.n_left() > 0;) {
    const std::uint64_t size = in.varint();
    require(size <= n_trees - choices.size(), "a section lists more trees than there are");
    choices.insert(choices.end(), size, in.choice(last));
  }
  choices.resize(n_trees);
  return choices;
}

/// A tree's rule for bags as one number.
inline constexpr std::uint32_t kHonestBag = 4;

inline std::uint32_t code_of(BagKey bag) {
  return static_cast<std::uint32_t>(bag.rule) + (bag.is_honest ? kHonestBag : 0);
}

/// The first that can hold a model, so that as many releases as possible read its file.
inline std::uint32_t version_for(const Forest& forest) {
  const auto is_plain = [](const SharedTree& tree) {
    const CompactTree& own = tree->compact();
    return own.bag.replaces() && !own.bag.is_honest && own.leaf_totals.empty() &&
           own.events.empty();
  };
  return std::ranges::all_of(forest.trees(), is_plain) ? 1 : 2;
}

inline std::string write_sections(const Forest& forest, Job& job) {
  ByteWriter file;
  const auto add = [&file](std::string_view tag, const auto& write) {
    ByteWriter section;
    write(section);
    file.raw(tag);
    file.string(section.view());
  };
  const Description& description = forest.description();
  add("COLS", [&](ByteWriter& out) { write_columns(out, columns_of(forest)); });
  add("NAME", [&](ByteWriter& out) { write_names(out, description.feature_names); });
  add("OUTS", [&](ByteWriter& out) { write_outputs(out, forest.shape(), classes_of(forest)); });
  add("ESTM", [&](ByteWriter& out) {
    out.string(description.estimator);
    out.string(description.parameters);
  });
  for (const auto& named : description.arrays) {
    add("ARRY", [&](ByteWriter& out) { write_array(out, named.first, named.second); });
  }
  if (!description.facts.empty()) {
    add("fact", [&](ByteWriter& out) { write_facts(out, description.facts); });
  }
  add("bags", [&](ByteWriter& out) {
    write_runs(out, forest.trees(), [](const CompactTree& tree) { return code_of(tree.bag); });
  });
  add("drvd", [&](ByteWriter& out) {
    write_runs(out, forest.trees(),
               [](const CompactTree& tree) { return tree.split_statistics.derived; });
  });
  std::vector<ByteWriter> trees = write_trees(forest, job);
  constexpr std::size_t kTagAndLength = 14;
  std::size_t n_bytes = 0;
  for (const ByteWriter& tree : trees) n_bytes += kTagAndLength + tree.view().size();
  file.reserve_more(n_bytes);
  for (ByteWriter& tree : trees) {
    job.checkpoint();
    add("TREE", [&](ByteWriter& out) { out = std::move(tree); });
  }
  for (const SharedTree& tree : forest.trees()) {
    job.checkpoint();
    if (const std::span means(tree->compact().leaf_totals); !means.empty()) {
      file.raw("MEAN");
      file.string({reinterpret_cast<const char*>(means.data()), means.size_bytes()});
    }
    if (const TreeEvents& events = tree->compact().events; !events.empty()) {
      file.raw("EVNT");
      file.string(events.bytes());
    }
  }
  return std::move(file).finish();
}

/// Gathers a file's sections, in whatever order they come, and then makes the forest.
class SectionReader {
 public:
  explicit SectionReader(std::string_view sections) : n_bytes_(sections.size()) {
    for (ByteReader in(sections); in.n_left() > 0;) {
      const std::string_view tag = in.raw(4);
      const std::string_view section = in.string();
      if (tag == "TREE") {
        trees_.push_back(section);
      } else if (tag == "MEAN" || tag == "EVNT") {
        (tag == "MEAN" ? means_ : events_).push_back(section);
      } else if (tag == "bags" || tag == "drvd") {
        require(seen_.insert(tag).second, "a section comes twice");
        (tag == "bags" ? bag_runs_ : derived_runs_) = section;
      } else if (tag == "fact" || tag[0] < 'a' || tag[0] > 'z') {  // Other such tags are optional.
        read_description(tag, ByteReader(section));
      }
    }
    for (const std::string_view tag : {"COLS", "NAME", "OUTS", "ESTM"}) {
      require(seen_.contains(tag) && !trees_.empty(), "a section is missing");
    }
    for (const std::size_t count : {means_.size(), events_.size()})
      require(count == 0 || count == trees_.size(), "all trees need means or events, or none");
    shape_.n_features = description_.columns.size();
  }

  Forest finish(Job& job) && {
    constexpr double kBytesPerNode = 12;
    const std::size_t n_workers = job.workers_for(
        trees_.size(), kNanosecondsPerNode * static_cast<double>(n_bytes_) / kBytesPerNode);
    const std::vector<std::uint32_t> bags =
        read_runs(bag_runs_, trees_.size(), (2 * kHonestBag) - 1);
    const std::vector<ColumnSet> derived = read_runs(derived_runs_, trees_.size(), kAllColumns);
    auto read = shape_.n_values == 1 ? TreeDecoder<false, 1>::read : TreeDecoder<false>::read;
    if (shape_.is_classifier())
      read = shape_.n_values == 2 ? TreeDecoder<true, 2>::read : TreeDecoder<true>::read;
    std::vector<SharedTree> trees(trees_.size());
    job.for_each(trees.size(), n_workers, [&](std::size_t tree, std::size_t /*worker*/) {
      const BagKey bag{0, static_cast<BagRule>(bags[tree] % kHonestBag), bags[tree] >= kHonestBag};
      CompactTree parts = read(trees_[tree], shape_, bag, derived[tree]).take_apart();
      if (!means_.empty()) parts.leaf_totals = read_means(means_[tree], parts.n_leaves());
      if (!events_.empty()) parts.events = {std::string(events_[tree]), parts.n_leaves()};
      trees[tree] = share(Tree(std::move(parts)));
    });
    return {std::move(trees), std::move(description_)};
  }

 private:
  static std::vector<double> read_means(std::string_view bytes, std::size_t n_leaves) {
    require(
        bytes.size() > sizeof(double) * n_leaves && bytes.size() % (sizeof(double) * n_leaves) == 0,
        "each leaf of a tree needs as many means");
    std::vector<double> means(bytes.size() / sizeof(double));
    bytes.copy(reinterpret_cast<char*>(means.data()), bytes.size());
    return means;
  }

  void read_description(std::string_view tag, ByteReader in) {
    require(tag == "ARRY" || seen_.insert(tag).second, "a section comes twice");
    if (tag == "COLS") {
      description_.columns = read_columns(in);
    } else if (tag == "NAME") {
      description_.feature_names = read_names(in);
    } else if (tag == "OUTS") {
      description_.classes = read_outputs(in, shape_);
    } else if (tag == "ESTM") {
      description_.estimator = in.string();
      description_.parameters = in.string();
    } else if (tag == "fact") {
      description_.facts = read_facts(in);
    } else {
      require(tag == "ARRY", "a section has an unknown tag");
      require(description_.arrays.insert(read_array(in)).second, "an array comes twice");
    }
    in.finish();
  }

  std::size_t n_bytes_;
  std::set<std::string_view> seen_;
  std::vector<std::string_view> trees_;
  std::vector<std::string_view> means_;
  std::vector<std::string_view> events_;
  std::string_view bag_runs_;
  std::string_view derived_runs_;
  Description description_;
  Shape shape_;
};

}  // namespace hornbeam::detail
