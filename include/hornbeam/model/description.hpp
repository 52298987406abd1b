// What a model knows besides its trees: names, labels and how it was made.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/data/special_values.hpp"
#include "hornbeam/model/shape.hpp"

namespace hornbeam {

/// The name of a class or of a category's level, written out: "red", "7", "0.5", "True".
struct Label {
  enum class Type : std::uint8_t { kText, kInteger, kReal, kBoolean };

  std::string text;
  Type type = Type::kText;

  static Label integer(std::int64_t number) { return {std::to_string(number), Type::kInteger}; }
  bool operator==(const Label&) const = default;
};

/// How the values of one feature become the numbers that the trees read.
class ColumnCoding {
 public:
  /// Dates are seconds since 1970 in UTC, and durations seconds. No split reads an empty column.
  enum class Kind : std::uint8_t { kNumber, kCategory, kDate, kDuration, kEmpty };

  explicit ColumnCoding(Kind kind = Kind::kNumber) : kind_(kind) {}

  /// A category. A label's position is its code.
  explicit ColumnCoding(std::vector<Label> levels)
      : kind_(Kind::kCategory),
        n_levels_(levels.size()),
        levels_(std::move(levels)),
        by_label_(n_levels_) {
    const auto key = [this](std::uint32_t code) { return key_of(levels_[code]); };
    std::iota(by_label_.begin(), by_label_.end(), 0U);
    std::ranges::sort(by_label_, {}, key);
    const auto repeated = std::ranges::adjacent_find(by_label_, {}, key);
    if (repeated != by_label_.end()) {
      detail::refuse("a category has the level ", levels_[*repeated].text, " twice");
    }
  }

  /// A category whose levels have no other labels than their codes.
  static ColumnCoding coded(std::size_t n_levels) {
    ColumnCoding column(Kind::kCategory);
    column.n_levels_ = n_levels;
    return column;
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::size_t n_levels() const { return n_levels_; }
  [[nodiscard]] bool has_labels() const { return !levels_.empty(); }

  [[nodiscard]] Label label(std::size_t code) const {
    require(code < n_levels_, "a column of ", n_levels_, " levels has none with the code ", code);
    return levels_.empty() ? Label::integer(static_cast<std::int64_t>(code)) : levels_[code];
  }

  /// The value that stands for a level in a row, whatever spaces surround its label. An unknown
  /// label gives NaN, a missing value. Of levels that are written alike, the exact one is taken.
  [[nodiscard]] double code(std::string_view text, Label::Type type = Label::Type::kText) const {
    require(!levels_.empty() || kind_ == Kind::kEmpty, "only a category with labels can turn ",
            text, " into a code");
    const auto bare_label = [this](std::uint32_t code) { return bare(levels_[code].text); };
    const std::span alike(std::ranges::lower_bound(by_label_, bare(text), {}, bare_label),
                          std::ranges::upper_bound(by_label_, bare(text), {}, bare_label));
    for (const std::uint32_t code : alike) {
      if (levels_[code].text == text && levels_[code].type == type) return code;
    }
    for (const std::uint32_t code : alike) {
      if (levels_[code].text == text) return code;
    }
    return alike.empty() ? kNaN : alike.front();
  }

  /// A label without the spaces around it.
  static std::string_view bare(std::string_view text) {
    constexpr std::string_view kSpaces = " \t\n\v\f\r";
    text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
    return text.substr(0, text.find_last_not_of(kSpaces) + 1);
  }

 private:
  static std::tuple<std::string_view, std::string_view, Label::Type> key_of(const Label& label) {
    return {bare(label.text), label.text, label.type};
  }

  Kind kind_;
  std::size_t n_levels_ = 0;
  std::vector<Label> levels_;
  std::vector<std::uint32_t> by_label_;
};

/// The classes of one output, in the order of their indices.
struct Classes {
  std::vector<Label> labels;
  std::string dtype = "O";  ///< The type that NumPy gives them, such as "i8" or "U5".

  bool operator==(const Classes&) const = default;
};

/// Numbers that an estimator keeps beside its trees. Prediction reads none of them.
struct StoredArray {
  char type = 'f';  ///< 'f' for floating point, 'i' for signed, 'u' for unsigned, 'b' for boolean.
  std::uint8_t item_size = 8;
  std::vector<std::uint64_t> shape{};
  std::string bytes{};  ///< Row-major and little-endian.

  bool operator==(const StoredArray&) const = default;
};

/// Any part may be left empty. Saving then takes features for numbers, unless trees split them as
/// categories, and labels classes and levels with their indices.
struct Description {
  std::vector<std::string> feature_names{};
  std::vector<ColumnCoding> columns{};
  std::vector<Classes> classes{};  ///< One for each output of a classifier.

  /// Kept for the program that saved the model, and not read here.
  std::string estimator{};
  std::string parameters{};

  std::map<std::string, StoredArray> arrays{};

  /// What later calls check their input against. A model that lacks a fact skips its check.
  std::map<std::string, std::string> facts{};

  static constexpr const char* kOrderedFeatures = "ordered_features";
  static constexpr const char* kChecksumOfY = "checksum_of_y";
  static constexpr const char* kCriterionNotOfY = "criterion_not_of_y";

  [[nodiscard]] bool is_category(std::size_t feature) const {
    return feature < columns.size() && columns[feature].kind() == ColumnCoding::Kind::kCategory;
  }

  /// Throws if the model's criterion said that its value is no estimate of y.
  void require_estimate_of_y(const char* purpose) const {
    if (const auto found = facts.find(kCriterionNotOfY); found != facts.end()) {
      detail::refuse(purpose, " needs predictions of y, but those of ", found->second, " are none");
    }
  }

  /// The position of a named feature in a row.
  [[nodiscard]] std::size_t feature(std::string_view name) const {
    const auto found = std::ranges::find(feature_names, name);
    require(found != feature_names.end(), "the model has no feature named ", name);
    return static_cast<std::size_t>(found - feature_names.begin());
  }

  /// Throws unless the parts that are given suit trees of this shape.
  void check(const Shape& shape) const {
    const auto check_count = [](std::size_t given, std::size_t needed, const char* what) {
      require(given == 0 || given == needed, "the model needs ", needed, what, ", but has ", given);
    };
    check_count(feature_names.size(), shape.n_features, " feature names");
    check_count(columns.size(), shape.n_features, " columns");
    check_count(classes.size(), shape.n_classes.size(), " lists of classes");
    for (std::size_t output = 0; output < classes.size(); ++output) {
      require(classes[output].labels.size() == shape.n_classes[output], "output ", output,
              " needs ", shape.n_classes[output], " class labels");
    }
    for (const ColumnCoding& column : columns) {
      require(column.kind() != ColumnCoding::Kind::kCategory || column.n_levels() > 0,
              "a category needs at least one level");
    }
    std::vector<std::string_view> names(feature_names.begin(), feature_names.end());
    std::ranges::sort(names);
    const auto repeated = std::ranges::adjacent_find(names);
    if (repeated != names.end()) detail::refuse("two features are named ", *repeated);
  }
};

}  // namespace hornbeam
