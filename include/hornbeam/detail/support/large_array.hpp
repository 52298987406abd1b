// Working memory, from the place that suits its size.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace hornbeam::detail {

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
  static constexpr std::size_t kFewestBytesMapped = std::size_t{4} << 20;

  static std::byte* allocate(std::size_t size) {
#ifdef __linux__
    if (size >= kFewestBytesMapped) {
      void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (pages == MAP_FAILED) throw std::bad_alloc();
      madvise(pages, size, MADV_HUGEPAGE);
      return static_cast<std::byte*>(pages);
    }
#endif
    return static_cast<std::byte*>(::operator new(size, kCacheLine));
  }

  struct Release {
    std::size_t size;

    void operator()(std::byte* bytes) const {
#ifdef __linux__
      if (size >= kFewestBytesMapped) {
        munmap(bytes, size);
        return;
      }
#endif
      ::operator delete(bytes, kCacheLine);
    }
  };

  std::unique_ptr<std::byte, Release> bytes_{nullptr, Release{0}};
};

}  // namespace hornbeam::detail
