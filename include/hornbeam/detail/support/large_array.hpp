// Working memory, from the place that suits its size.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace hornbeam::detail {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Uninitialised bytes, aligned to a cache line. On Linux many of them come straight from the
/// system: in huge pages, which spare most page faults and misses of the address cache, and to be
/// given back when freed, which a thread's heap would not do.
class LargeArray {
 public:
  LargeArray() = default;
  explicit LargeArray(std::size_t size) : bytes_(allocate(size), Release{size}) {}

  [[nodiscard]] std::byte* data() const { return bytes_.get(); }

 private:
  static constexpr std::align_val_t kCacheLine{64};

  /// Linux aligns a mapping to huge pages only if it is a whole number of them.
  static std::size_t mapped(std::size_t size) { return ((size - 1) | (kHugePage - 1)) + 1; }

  static std::byte* allocate(std::size_t size) {
#ifdef __linux__
    if (size >= kHugePage) {
      void* pages =
          mmap(nullptr, mapped(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (pages == MAP_FAILED) throw std::bad_alloc();
      // The last part gets a huge page only if it fills half.
      madvise(pages, mapped(size - (kHugePage / 2)), MADV_HUGEPAGE);
      return static_cast<std::byte*>(pages);
    }
#endif
    return static_cast<std::byte*>(::operator new(size, kCacheLine));
  }

  struct Release {
    std::size_t size;

    void operator()(std::byte* bytes) const {
#ifdef __linux__
      if (size >= kHugePage) return void(munmap(bytes, mapped(size)));
#endif
      ::operator delete(bytes, kCacheLine);
    }
  };

  std::unique_ptr<std::byte, Release> bytes_{nullptr, Release{0}};
};

}  // namespace hornbeam::detail
