// What Hornbeam needs of GCC and Clang beyond the standard.
#pragma once

#include <bit>

// These flags would lose missing values, or read other numbers from a model file than were written.
// The rest of -ffast-math, -fno-math-errno and -fno-trapping-math, changes no result.
#if defined(__FAST_MATH__)
#error "Hornbeam relies on NaN, infinities and exact rounding: compile it without -ffast-math"
#elif __FINITE_MATH_ONLY__
#error "Hornbeam relies on NaN and infinities: compile it without -ffinite-math-only"
#elif defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error \
    "Hornbeam relies on exact rounding: compile it without -funsafe-math-optimizations or its parts"
#elif defined(__clang__)
// Clang has no macros for those, but refuses this pragma under them. It shows the line's comment.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(except, on, push)  // Compile Hornbeam without -funsafe-math-optimizations.
#pragma float_control(pop)
#pragma clang diagnostic pop
#endif

static_assert(std::endian::native == std::endian::little, "Hornbeam needs a little-endian target");

/// For each function between `vectorized` and a formula. Clang's `flatten` reaches one call deep.
/// GCC's reaches all the way unless it meets `always_inline`, below which it leaves clones
/// uninlined. Unless it optimises, Clang keeps copies that lack the instruction set, and fails on
/// them.
#if defined(__clang__) && defined(__OPTIMIZE__)
#define HORNBEAM_FLATTEN __attribute__((always_inline, flatten))
#else
#define HORNBEAM_FLATTEN
#endif

namespace hornbeam::detail {

/// Hides how an address came about, so that the compiler does not work it out again for each use.
template <class T>
HORNBEAM_FLATTEN inline void keep_in_register(T*& address) {
  asm("" : "+r"(address));
}

}  // namespace hornbeam::detail

/// Put before a loop whose iterations touch no common memory, to vectorise it without checks.
#if defined(__clang__)
#define HORNBEAM_INDEPENDENT_LOOP
#else
#define HORNBEAM_INDEPENDENT_LOOP _Pragma("GCC ivdep")
#endif
