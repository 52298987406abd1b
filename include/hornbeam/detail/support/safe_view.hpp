// A view that can't outlive a temporary.
#pragma once

#include <concepts>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

namespace hornbeam::detail {

/// A `View` of a named container, or the owner of a temporary one. So `weights = read_weights()`
/// is safe, and `weights = my_vector` copies nothing.
template <class View>
class SafeView : public View {
 public:
  SafeView() = default;

  template <class First, class Second>
    requires std::constructible_from<View, First, Second>
  SafeView(First first, Second last_or_size) : View(first, last_or_size) {}

  template <class Range>
    requires(!std::same_as<std::remove_cvref_t<Range>, SafeView> &&
             std::convertible_to<Range&, View>)
  SafeView(Range&& range) {  // NOLINT(*-explicit-*, *-forwarding-*)
    if constexpr (std::ranges::borrowed_range<Range>) {
      View::operator=(View(range));
    } else {
      const auto owner = std::make_shared<std::remove_cvref_t<Range>>(std::forward<Range>(range));
      View::operator=(View(*owner));
      owner_ = owner;
    }
  }

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace hornbeam::detail
