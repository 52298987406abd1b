// A value that is computed when it is first asked for.
#pragma once

#include <atomic>
#include <memory>

namespace hornbeam::detail {

/// Any threads may ask at once. It takes no lock, which a fork could leave held: those that come
/// together each compute the value, and one result is kept. A copy starts without it.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy& /*other*/) {}
  Lazy(Lazy&& /*other*/) noexcept {}
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it serves copies and moves.
  Lazy& operator=(Lazy /*other*/) noexcept {
    delete value_.exchange(nullptr);
    return *this;
  }
  ~Lazy() { delete value_.load(); }

  template <class Compute>
  const T& get(const Compute& compute) const {
    const T* known = value_.load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto made = std::make_unique<const T>(compute());
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace hornbeam::detail
