// What Hornbeam needs of GCC and Clang beyond the standard.
#pragma once

// A fused multiply-add rounds once where a product and a sum round twice, so fusing would make a
// tree depend on the processor. The setting is left on for the rest of the translation unit on
// purpose: the user's criterion, which follows the include, is inlined into our vector code.
#if defined(__clang__)
#pragma clang fp contract(off)
#elif defined(__FP_FAST_FMA)
#pragma GCC optimize("fp-contract=off")
#endif

#if defined(__FAST_MATH__)
#error "Hornbeam relies on NaN, infinities and exact rounding: compile it without -ffast-math"
#endif

/// For each function between `vectorized` and a formula. Clang's `flatten` reaches one call deep.
/// GCC's reaches all the way unless it meets `always_inline`, below which it leaves clones
/// uninlined.
#if defined(__clang__)
#define HORNBEAM_FLATTEN __attribute__((always_inline, flatten))
#else
#define HORNBEAM_FLATTEN
#endif

/// Put before a loop whose iterations touch no common memory, to vectorise it without checks.
#if defined(__clang__)
#define HORNBEAM_INDEPENDENT_LOOP
#else
#define HORNBEAM_INDEPENDENT_LOOP _Pragma("GCC ivdep")
#endif
