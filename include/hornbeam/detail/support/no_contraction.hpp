// Turns off fused multiply-adds for the rest of the source file. Only training includes this.
//
// A fused multiply-add rounds once where a product and a sum round twice, so fusing would make a
// tree depend on the processor. The setting is left on on purpose: the user's criterion, which
// follows the include, is inlined into our vector code.
//
// It does not reach code that was included earlier. So the headers of serve.hpp never add a product
// to anything, and training leaves no sum of products to the standard library.
#pragma once

#include "hornbeam/detail/support/compiler.hpp"

#if defined(__clang__)
#pragma clang fp contract(off)
#elif defined(__FP_FAST_FMA)
#pragma GCC optimize("fp-contract=off")
#endif
