// Finds out how many more threads can be started. OpenMP ends the process if it cannot start one.
#pragma once

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <new>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace hornbeam::detail {

/// The bytes that a value of OMP_STACKSIZE stands for: a number, then B, K (the default), M or G.
inline std::size_t parse_stack_size(const char* text) {
  char* unit = nullptr;
  const auto number = static_cast<double>(std::strtoull(text, &unit, 10));
  while (std::isspace(static_cast<unsigned char>(*unit)) != 0) ++unit;
  const std::size_t power = std::string_view("BKMG").find(
      static_cast<char>(std::toupper(static_cast<unsigned char>(*unit))));
  const double bytes = std::ldexp(number, power <= 3 ? 10 * static_cast<int>(power) : 10);
  constexpr std::size_t kMostBytes = (std::numeric_limits<std::size_t>::max() / 4) + 1;
  return static_cast<std::size_t>(std::min(bytes, static_cast<double>(kMostBytes)));
}

/// The largest stack that the environment asks of any OpenMP library, or 0.
inline std::size_t requested_stack_size() {
  std::size_t bytes = 0;
  for (const char* name :
       {"OMP_STACKSIZE", "OMP_STACKSIZE_ALL", "GOMP_STACKSIZE", "KMP_STACKSIZE"}) {
    if (const char* text = std::getenv(name)) bytes = std::max(bytes, parse_stack_size(text));
  }
  return bytes;
}

/// The body's type is erased, as GCC would export what `std::thread` makes of it from a plugin.
inline std::thread start_thread(std::function<void()> body) { return std::thread(std::move(body)); }

/// Holds what one thread of a team takes, until `gate` is unlocked and this is destroyed.
class TrialThread {
 public:
  TrialThread(std::size_t stack_size, std::mutex& gate)
      : addresses_(::operator new(kHeapSize + stack_size)), thread_(start_thread([this, &gate] {
#ifdef __linux__
          id_ = syscall(SYS_gettid);
#endif
          const std::scoped_lock lock(gate);
        })) {
  }

  ~TrialThread() {
    thread_.join();
#ifdef __linux__
    // A thread counts against the limits on processes for a moment after it is joined.
    while (syscall(SYS_tgkill, getpid(), id_, 0) == 0) std::this_thread::yield();
#endif
  }

 private:
  /// glibc reserves 64 MB of addresses for a thread's heap. The rest is for OpenMP's records.
  static constexpr std::size_t kHeapSize = std::size_t{65} << 20;

  struct Release {
    void operator()(void* addresses) const { ::operator delete(addresses); }
  };

  std::unique_ptr<void, Release> addresses_;
  [[maybe_unused]] long id_ = 0;
  std::thread thread_;
};

/// How many of `n_threads` more can run at once. Only starting them meets every kind of limit.
inline std::size_t room_for_threads(std::size_t n_threads, std::size_t stack_size) {
  std::mutex gate;
  std::vector<std::unique_ptr<TrialThread>> threads;
  threads.reserve(n_threads);
  const std::scoped_lock lock(gate);
  try {
    while (threads.size() < n_threads) {
      threads.push_back(std::make_unique<TrialThread>(stack_size, gate));
    }
    return n_threads;
  } catch (const std::bad_alloc&) {
    return threads.size();
  } catch (const std::system_error&) {
    return threads.size();
  }
}

}  // namespace hornbeam::detail
