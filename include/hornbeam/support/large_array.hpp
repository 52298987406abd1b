// Memory that is read all over.
#pragma once

#include <cstddef>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace hornbeam {

/// Uninitialised bytes. Where Linux allows it they lie in huge pages, which spares most page faults
/// and misses of the address cache.
class LargeArray {
 public:
  LargeArray() = default;
  explicit LargeArray(std::size_t size)
      : bytes_(std::make_unique_for_overwrite<std::byte[]>(size)) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t kHugePage = std::size_t{2} << 20;
    void* first = bytes_.get();
    if (std::align(kHugePage, kHugePage, first, size) != nullptr) {
      madvise(first, size - (size % kHugePage), MADV_HUGEPAGE);
    }
#endif
  }

  [[nodiscard]] std::byte* data() const { return bytes_.get(); }

 private:
  std::unique_ptr<std::byte[]> bytes_;
};

}  // namespace hornbeam
