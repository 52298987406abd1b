// Reads the criteria that a loaded plugin offers.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "hornbeam/data/require.hpp"
#include "hornbeam/detail/plugin/adapters.hpp"
#include "hornbeam/detail/plugin/interface.hpp"

namespace hornbeam::detail::plugin {

/// A registered type of criterion. Its library must stay loaded while it, or what it made, lives.
class Offer {
 public:
  struct Parameter {
    const char* name;
    PlainParameter::Type type;
    std::vector<double> default_value;
  };

  Offer(const Functions& functions, const Entry& entry) : functions_(&functions), entry_(&entry) {
    std::vector<PlainParameter> described(entry.n_parameters);
    host::expect(functions.describe(&entry, slice(std::span(described))));
    for (const auto& [name, type, numbers] : described)
      parameters_.push_back({name, type, {numbers.data, numbers.data + numbers.size}});
  }

  [[nodiscard]] std::string_view name() const { return entry_->name; }
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }

  /// Takes the numbers of each parameter. The result has the interface of the plugin's own type, so
  /// it gets the same splitters.
  [[nodiscard]] std::unique_ptr<Criterion> create(
      const std::vector<std::vector<double>>& values) const {
    require(values.size() == parameters_.size(), name(), " has ", parameters_.size(),
            " parameters, but got ", values.size());
    std::vector<Slice<const double>> slices;
    slices.reserve(values.size());
    for (const std::vector<double>& numbers : values) slices.push_back(slice(std::span(numbers)));
    const Instance* made = nullptr;
    host::expect(functions_->create(entry_, slices.data(), &made));
    host::InstancePointer instance(made, functions_->destroy);
    if (made->kind == Kind::kBlocks) {
      return std::make_unique<host::BlockAdapter>(*functions_, std::move(instance));
    }
    if (made->kind == Kind::kGradients) {
      return std::make_unique<host::GradientAdapter>(*functions_, std::move(instance));
    }
    if (made->kind == Kind::kSlots) {
      return std::make_unique<host::SlotAdapter>(*functions_, std::move(instance));
    }
    return std::make_unique<host::RowsAdapter>(*functions_, std::move(instance));
  }

 private:
  const Functions* functions_;
  const Entry* entry_;
  std::vector<Parameter> parameters_;
};

/// All that a library registered, in that order. Refuses one that was built against other headers.
inline std::vector<Offer> offers_of(const Library& library) {
  require(std::string_view(library.stamp) == kStamp,
          "it was built against the headers of Hornbeam ", library.stamp, ", but this is ", kStamp,
          "; rebuild it");
  std::vector<Offer> offers;
  for (const Entry* entry = library.first; entry != nullptr; entry = entry->next) {
    offers.emplace_back(*library.functions, *entry);
  }
  std::ranges::reverse(offers);
  return offers;
}

}  // namespace hornbeam::detail::plugin
