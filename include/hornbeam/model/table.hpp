// Named columns of numbers or text, as a program has them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hornbeam/model/record.hpp"

namespace hornbeam {
namespace detail {

/// Gives texts their codes in sorted order. Those that differ by surrounding spaces are one.
class TextCoder {
 public:
  /// A code for now, by first appearance.
  double add(std::string_view text) {
    const std::string_view bare = ColumnCoding::bare(text);
    auto found = codes_.find(bare);
    if (found == codes_.end()) found = codes_.emplace(bare, codes_.size()).first;
    return static_cast<double>(found->second);
  }

  [[nodiscard]] bool empty() const { return codes_.empty(); }

  /// Makes the codes final, and gives their labels.
  [[nodiscard]] std::vector<Label> finish(std::vector<double>& codes) const {
    std::vector<Label> labels;
    std::vector<double> places(codes_.size());
    for (const auto& [text, code] : codes_) {
      places[code] = static_cast<double>(labels.size());
      labels.push_back({text});
    }
    for (double& code : codes) {
      if (!std::isnan(code)) code = places[static_cast<std::size_t>(code)];
    }
    return labels;
  }

 private:
  std::map<std::string, std::size_t, std::less<>> codes_;
};

/// Numbers as they are, or text as codes with their labels.
template <class Items, class Project>
std::pair<std::vector<double>, std::vector<Label>> read_cells(const Items& items,
                                                              const Project& project,
                                                              std::string_view name) {
  std::vector<double> values;
  TextCoder coder;
  bool has_numbers = false;
  for (const auto& item : items) {
    const Cell cell(std::invoke(project, item));
    has_numbers |= !std::isnan(cell.number());
    values.push_back(cell.is_text() ? coder.add(cell.text()) : cell.number());
  }
  require(!has_numbers || coder.empty(), name, " holds both numbers and text");
  std::vector<Label> labels = has_numbers ? std::vector<Label>() : coder.finish(values);
  return {std::move(values), std::move(labels)};
}

}  // namespace detail

/// Owns its values. Text becomes a category, whose codes belong to this table alone: to give its
/// rows to a model of another, `encode` it.
class Table {
 public:
  /// Adds a column of whatever converts to a Cell. `project` may pick a member: `&Loan::income`.
  template <class Items, class Project = std::identity>
  Table& add(std::string name, const Items& items, const Project& project = {}) {
    auto [values, labels] = detail::read_cells(items, project, name);
    return append(std::move(name), values,
                  labels.empty() ? ColumnCoding() : ColumnCoding(std::move(labels)));
  }

  [[nodiscard]] std::size_t n_rows() const {
    return names_.empty() ? 0 : values_.size() / names_.size();
  }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<ColumnCoding>& columns() const { return columns_; }

  /// Valid until the table changes.
  [[nodiscard]] MatrixView view() const& {
    return {values_.data(), n_rows(), names_.size(), 1, static_cast<std::ptrdiff_t>(n_rows())};
  }
  [[nodiscard]] MatrixView view() const&& = delete;

  /// The same rows, with a model's order of columns and its codes.
  friend Table encode(const Description& about, const Table& table);

 private:
  Table& append(std::string name, const std::vector<double>& values, ColumnCoding column) {
    require(std::ranges::find(names_, name) == names_.end(), "two columns are named ", name);
    require(names_.empty() || values.size() == n_rows(), "the column ", name, " has ",
            values.size(), " rows, but the table has ", n_rows());
    values_.insert(values_.end(), values.begin(), values.end());
    names_.push_back(std::move(name));
    columns_.push_back(std::move(column));
    return *this;
  }

  std::vector<std::string> names_;
  std::vector<ColumnCoding> columns_;
  std::vector<double> values_;  ///< Column after column.
  bool is_encoded_ = false;
};

inline Table encode(const Description& about, const Table& table) {
  const std::vector<std::size_t> features =
      detail::match_names(about, table.names_, std::identity{});
  require(!table.is_encoded_, "this table is already encoded; pass the one that it was made of");
  const std::size_t n_rows = table.n_rows();
  Table coded;
  coded.is_encoded_ = true;
  coded.names_ = about.feature_names;
  coded.columns_ = about.columns;
  coded.columns_.resize(features.size());
  coded.values_.resize(table.values_.size());
  for (std::size_t at = 0; at < features.size(); ++at) {
    const ColumnCoding& own = table.columns_[at];
    std::vector<double> codes(own.n_levels());
    for (std::size_t code = 0; code < codes.size(); ++code)
      codes[code] = detail::encode(about, features[at], own.label(code).text);
    for (std::size_t row = 0; row < n_rows; ++row) {
      const double value = table.values_[(at * n_rows) + row];
      coded.values_[(features[at] * n_rows) + row] =
          codes.empty() || std::isnan(value) ? detail::encode(about, features[at], value)
                                             : codes[static_cast<std::size_t>(value)];
    }
  }
  return coded;
}

/// For each row, each output's value or each class's probability.
inline std::vector<double> predict_values(const Forest& forest, const Table& table,
                                          const Execution& execution = {}) {
  const Table coded = encode(forest.description(), table);
  return forest.predict_values(coded.view(), execution);
}

/// For each row, the likeliest class.
inline std::vector<Label> predict_labels(const Forest& forest, const Table& table,
                                         const Execution& execution = {}) {
  return detail::likeliest_labels(forest, predict_values(forest, table, execution));
}

}  // namespace hornbeam
