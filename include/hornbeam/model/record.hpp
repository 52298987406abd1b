// One row, by the names of its features.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "hornbeam/detail/model/label_text.hpp"
#include "hornbeam/model/forest.hpp"

namespace hornbeam {

/// A number, a text, or a missing value: NaN, a null pointer, `std::nullopt` or an empty optional.
class Cell {
 public:
  // NOLINTBEGIN(*-explicit-*)
  Cell(std::nullopt_t /*missing*/ = std::nullopt) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Cell(Number number) : number_(static_cast<double>(number)) {
    if constexpr (std::is_integral_v<Number>) {
      if (std::abs(number_) >= detail::kFirstInexactInteger) text_ = std::to_string(number);
    }
  }
  Cell(std::string_view text) : text_(text), is_text_(true) {}
  Cell(const std::string& text) : Cell(std::string_view(text)) {}
  Cell(const char* text) : Cell(text != nullptr ? Cell(std::string_view(text)) : Cell()) {}
  Cell(char letter) : Cell(std::string_view(&letter, 1)) {}
  template <class T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell()) {}
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] bool is_text() const { return is_text_; }
  [[nodiscard]] bool is_missing() const { return !is_text_ && std::isnan(number_); }
  [[nodiscard]] double number() const { return number_; }
  /// Also the digits of an integer that is too large for a double.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  double number_ = kNaN;
  std::string text_;
  bool is_text_ = false;
};

/// Each of a model's features once, in any order.
using Record = std::vector<std::pair<std::string, Cell>>;

namespace detail {

/// Whether some label in training was text, or a number, as a model from Python may omit them.
inline bool could_hold(const Description& about, std::size_t feature, bool is_text) {
  const ColumnCoding& column = about.columns[feature];
  for (std::size_t code = 0; code < column.n_levels(); ++code) {
    if ((column.label(code).type == Label::Type::kText) == is_text) return true;
  }
  const auto found =
      about.facts.find(is_text ? "features_omitting_text" : "features_omitting_numbers");
  return found != about.facts.end() &&
         (" " + found->second + " ").find(" " + std::to_string(feature) + " ") != std::string::npos;
}

/// 7 is also the level 7.0, and 1 the level True. NaN if there is none of this number.
inline double code_of_number(const ColumnCoding& column, const Cell& cell) {
  const double number = cell.number();
  if (!column.has_labels()) return number;
  require(std::abs(number) < kFirstInexactInteger || !cell.text().empty(), "the label ", number,
          " is too large to be exact as a double; give it as an integer, in a Record");
  const std::string text = cell.text().empty() ? shortest_text(number) : cell.text();
  std::vector<Label> spellings{
      {text, Label::Type::kInteger}, {text, Label::Type::kReal}, {text + ".0", Label::Type::kReal}};
  if (number == 0 || number == 1)
    spellings.push_back({number == 1 ? "True" : "False", Label::Type::kBoolean});
  for (const Label& label : spellings) {
    const double code = column.code(label.text, label.type);
    if (!std::isnan(code) && column.label(static_cast<std::size_t>(code)) == label) return code;
  }
  return kNaN;
}

/// What the trees read for a cell. An unseen label is a missing value, and a cell of another kind
/// than its feature had in training is refused.
inline double encode(const Description& about, std::size_t feature, const Cell& cell) {
  const std::string& name = about.feature_names[feature];
  const auto kind =
      feature < about.columns.size() ? about.columns[feature].kind() : ColumnCoding::Kind::kNumber;
  if (cell.is_missing() || kind == ColumnCoding::Kind::kEmpty) return kNaN;
  const bool is_text = cell.is_text();
  if (kind != ColumnCoding::Kind::kCategory) {
    if (is_text)
      refuse("the feature ", name, " held numbers in training, but is now the text ", cell.text());
    return cell.number();
  }
  const ColumnCoding& column = about.columns[feature];
  const double code = is_text ? column.code(cell.text()) : code_of_number(column, cell);
  const bool is_known =
      !std::isnan(code) &&
      (!is_text || column.label(static_cast<std::size_t>(code)).type == Label::Type::kText);
  require(
      is_known || could_hold(about, feature, is_text), "the feature ", name, " held only ",
      is_text ? "numbers in training, but is now text" : "text in training, but is now a number");
  return is_known ? code : kNaN;
}

/// The feature of each name. Every feature must be named once.
template <class Items, class NameOf>
std::vector<std::size_t> match_names(const Description& about, const Items& items,
                                     const NameOf& name_of) {
  require(!about.feature_names.empty(), "the model's features have no names");
  std::unordered_map<std::string_view, std::size_t> feature_of;
  for (const std::string& name : about.feature_names) feature_of.emplace(name, feature_of.size());
  std::vector<std::size_t> features;
  std::vector<bool> is_given(about.feature_names.size());
  for (const auto& item : items) {
    const auto found = feature_of.find(name_of(item));
    require(found != feature_of.end(), "the model has no feature named ", name_of(item));
    const std::size_t feature = features.emplace_back(found->second);
    require(!is_given[feature], "the feature ", name_of(item), " is given twice");
    is_given[feature] = true;
  }
  for (std::size_t feature = 0; feature < is_given.size(); ++feature) {
    require(is_given[feature], "the feature ", about.feature_names[feature],
            " is not given; pass std::nullopt for a missing value");
  }
  return features;
}

/// The label of each row's likeliest class.
inline std::vector<Label> likeliest_labels(const Forest& forest, std::span<const double> shares) {
  require(forest.shape().n_classes.size() == 1, "only a classifier of one output predicts a label");
  const std::vector<double> indices = likeliest_classes(forest.shape(), shares);
  const std::vector<Classes>& classes = forest.description().classes;
  std::vector<Label> labels;
  labels.reserve(indices.size());
  for (const double index : indices) {
    labels.push_back(classes.empty() ? Label::integer(static_cast<std::int64_t>(index))
                                     : classes[0].labels[static_cast<std::size_t>(index)]);
  }
  return labels;
}

}  // namespace detail

/// The row that a model's trees read.
inline std::vector<double> encode(const Description& about, const Record& record) {
  const std::vector<std::size_t> features = detail::match_names(
      about, record, [](const auto& field) -> const std::string& { return field.first; });
  std::vector<double> row(features.size());
  for (std::size_t i = 0; i < features.size(); ++i)
    row[features[i]] = detail::encode(about, features[i], record[i].second);
  return row;
}

/// Each output's value, or each class's probability.
inline std::vector<double> predict_values(const Forest& forest, const Record& record) {
  std::vector<double> values(forest.shape().n_values);
  forest.predict_row(encode(forest.description(), record), values);
  return values;
}

/// The likeliest class.
inline Label predict_label(const Forest& forest, const Record& record) {
  return detail::likeliest_labels(forest, predict_values(forest, record)).front();
}

}  // namespace hornbeam
