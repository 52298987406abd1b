// The choice of vector instructions, made at run time.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <type_traits>

#include "hornbeam/detail/support/compiler.hpp"
#include "hornbeam/detail/support/refuse.hpp"

#if defined(__x86_64__) && !defined(_WIN32)
#define HORNBEAM_X86_DISPATCH
#define HORNBEAM_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")
#define HORNBEAM_AVX512_FEATURES "avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2,popcnt"
#if defined(__clang__)
#define HORNBEAM_AVX512 gnu::target(HORNBEAM_AVX512_FEATURES), clang::min_vector_width(512)
#else
// GCC's AVX-512 implies FMA, which it would use in whatever is inlined here.
#define HORNBEAM_AVX512                                                                \
  gnu::target(HORNBEAM_AVX512_FEATURES ",prefer-vector-width=512"), gnu::optimize(     \
                                                                        "fp-contract=" \
                                                                        "off")
#endif
#endif

// GCC fuses all that a function flattens by that function's setting, and these come before
// no_contraction.hpp where serve.hpp is included first.
#if defined(__FP_FAST_FMA) && !defined(__clang__)
#define HORNBEAM_NO_CONTRACTION __attribute__((optimize("fp-contract=off")))
#else
#define HORNBEAM_NO_CONTRACTION
#endif

namespace hornbeam::detail {

enum class InstructionSet : std::uint8_t { kBaseline, kAvx2, kAvx512 };

/// The widest set that this processor runs.
inline InstructionSet widest_instruction_set() {
#ifdef HORNBEAM_X86_DISPATCH
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return has_avx512 ? InstructionSet::kAvx512 : InstructionSet::kAvx2;
  }
#endif
  return InstructionSet::kBaseline;
}

inline InstructionSet instruction_set_from_environment() {
  const char* setting = std::getenv("HORNBEAM_ISA");
  const std::string_view name = setting == nullptr || *setting == '\0' ? "avx512" : setting;
  if (name != "baseline" && name != "avx2" && name != "avx512") {
    refuse("HORNBEAM_ISA must be baseline, avx2 or avx512, but it is '", name, "'");
  }
  if (name == "baseline") return InstructionSet::kBaseline;
  return std::min(name == "avx2" ? InstructionSet::kAvx2 : InstructionSet::kAvx512,
                  widest_instruction_set());
}

inline std::atomic<InstructionSet>& chosen_instruction_set() {
  static std::atomic<InstructionSet> chosen = instruction_set_from_environment();
  return chosen;
}

/// The set in use: the widest, unless HORNBEAM_ISA or `limit_instruction_set` names a narrower one.
inline InstructionSet instruction_set() {
  return chosen_instruction_set().load(std::memory_order_relaxed);
}

/// Uses nothing wider than `limit` from now on. Results do not change, only their speed.
inline void limit_instruction_set(InstructionSet limit) {
  chosen_instruction_set() = std::min(limit, widest_instruction_set());
}

/// Tags by which a kernel can pick hand-written code for an instruction set.
struct Baseline {};
struct Avx2 : Baseline {};
struct Avx512 : Avx2 {};

/// The copy tells the compiler that no store changes what the kernel captured. It is made here,
/// where it dissolves into registers: as an argument it would be copied in memory, which stalls.
template <class Isa, class Kernel>
HORNBEAM_FLATTEN inline auto call_kernel(const Kernel& original) {
  const Kernel kernel = original;
  if constexpr (std::is_invocable_v<Kernel, Isa>) {
    return kernel(Isa{});
  } else {
    return kernel();
  }
}

template <class Kernel>
[[gnu::flatten, gnu::noinline]] HORNBEAM_NO_CONTRACTION auto run_baseline(const Kernel& kernel) {
  return call_kernel<Baseline>(kernel);
}

#ifdef HORNBEAM_X86_DISPATCH
template <class Kernel>
[[HORNBEAM_AVX2, gnu::flatten]] HORNBEAM_NO_CONTRACTION auto run_avx2(const Kernel& kernel) {
  return call_kernel<Avx2>(kernel);
}

template <class Kernel>
[[HORNBEAM_AVX512, gnu::flatten]] auto run_avx512(const Kernel& kernel) {
  return call_kernel<Avx512>(kernel);
}
#endif

/// Runs `kernel`, which is compiled once for each instruction set with all that it calls inlined.
/// It may take the set's tag as its argument.
template <class Kernel>
auto vectorized(const Kernel& kernel) {
#ifdef HORNBEAM_X86_DISPATCH
  const InstructionSet chosen = instruction_set();
  if (chosen == InstructionSet::kAvx512) return run_avx512(kernel);
  if (chosen == InstructionSet::kAvx2) return run_avx2(kernel);
#endif
  return run_baseline(kernel);
}

}  // namespace hornbeam::detail
