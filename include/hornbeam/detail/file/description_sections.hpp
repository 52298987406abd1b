// The sections of a model file that hold its Description, each written beside its reader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "hornbeam/detail/coding/bytes.hpp"
#include "hornbeam/model/description.hpp"
#include "hornbeam/model/shape.hpp"

namespace hornbeam::detail {

inline void write_label(ByteWriter& out, const Label& label) {
  out.varint(static_cast<std::uint64_t>(label.type));
  out.string(label.text);
}

inline std::vector<Label> read_labels(ByteReader& in) {
  std::vector<Label> labels(in.count(2));
  for (Label& label : labels) {
    label.type = in.choice(Label::Type::kBoolean);
    label.text = in.string();
  }
  return labels;
}

inline void write_columns(ByteWriter& out, std::span<const ColumnCoding> columns) {
  out.varint(columns.size());
  for (const ColumnCoding& column : columns) {
    out.varint(static_cast<std::uint64_t>(column.kind()));
    if (column.kind() != ColumnCoding::Kind::kCategory) continue;
    out.varint(column.n_levels());
    for (std::size_t code = 0; code < column.n_levels(); ++code) {
      write_label(out, column.label(code));
    }
  }
}

inline std::vector<ColumnCoding> read_columns(ByteReader& in) {
  std::vector<ColumnCoding> columns;
  for (std::size_t n = in.count(); n > 0; --n) {
    const ColumnCoding::Kind kind = in.choice(ColumnCoding::Kind::kEmpty);
    columns.push_back(kind == ColumnCoding::Kind::kCategory ? ColumnCoding(read_labels(in))
                                                            : ColumnCoding(kind));
  }
  return columns;
}

inline void write_names(ByteWriter& out, std::span<const std::string> names) {
  out.varint(names.size());
  for (const std::string& name : names) out.string(name);
}

inline std::vector<std::string> read_names(ByteReader& in) {
  std::vector<std::string> names(in.count());
  for (std::string& name : names) name = in.string();
  return names;
}

inline void write_outputs(ByteWriter& out, const Shape& shape, std::span<const Classes> classes) {
  out.varint(shape.n_values);
  out.varint(classes.size());
  for (const Classes& output : classes) {
    out.string(output.dtype);
    out.varint(output.labels.size());
    for (const Label& label : output.labels) write_label(out, label);
  }
}

/// Returns the classes, and completes `shape`.
inline std::vector<Classes> read_outputs(ByteReader& in, Shape& shape) {
  shape.n_values = in.varint32();
  std::vector<Classes> classes(in.count(4));
  for (Classes& output : classes) {
    output.dtype = in.string();
    output.labels = read_labels(in);
    shape.n_classes.push_back(static_cast<std::uint32_t>(output.labels.size()));
  }
  return classes;
}

inline void write_facts(ByteWriter& out, const std::map<std::string, std::string>& facts) {
  out.varint(facts.size());
  for (const auto& [name, text] : facts) {
    out.string(name);
    out.string(text);
  }
}

inline std::map<std::string, std::string> read_facts(ByteReader& in) {
  std::map<std::string, std::string> facts;
  for (std::size_t n = in.count(2); n > 0; --n) {
    const std::string_view name = in.string();
    require(facts.emplace(name, in.string()).second, "a fact comes twice");
  }
  return facts;
}

inline void check_array(const StoredArray& array) {
  const std::uint8_t size = array.item_size;
  const bool is_integer = array.type == 'i' || array.type == 'u';
  require((array.type == 'b' && size == 1) || (is_integer && (size == 1 || size == 2)) ||
              ((is_integer || array.type == 'f') && (size == 4 || size == 8)),
          "an array has an unknown type");
  std::uint64_t n_bytes = size;
  for (const std::uint64_t length : array.shape) {
    require(length == 0 || n_bytes <= std::numeric_limits<std::uint64_t>::max() / length,
            "an array is too large");
    n_bytes *= length;
  }
  require(n_bytes == array.bytes.size(), "an array's bytes do not suit its shape");
}

inline void write_array(ByteWriter& out, const std::string& name, const StoredArray& array) {
  check_array(array);
  out.string(name);
  out.fixed(static_cast<std::uint8_t>(array.type), 1);
  out.fixed(array.item_size, 1);
  out.varint(array.shape.size());
  for (const std::uint64_t length : array.shape) out.varint(length);
  out.string(array.bytes);
}

inline std::pair<std::string, StoredArray> read_array(ByteReader& in) {
  std::string name(in.string());
  StoredArray array;
  array.type = static_cast<char>(in.fixed<1>());
  array.item_size = static_cast<std::uint8_t>(in.fixed<1>());
  array.shape.resize(in.count());
  for (std::uint64_t& length : array.shape) length = in.varint();
  array.bytes = in.string();
  check_array(array);
  return {std::move(name), std::move(array)};
}

}  // namespace hornbeam::detail
