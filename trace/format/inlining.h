// The tree builder's inner loop stays in registers only if its rare parts are kept out of it.
#pragma once

#ifdef __GNUC__
#define TICKTREE_HOT_INLINE inline __attribute__((always_inline))
#define TICKTREE_OUT_OF_LINE __attribute__((noinline))
#else
#define TICKTREE_HOT_INLINE __forceinline
#define TICKTREE_OUT_OF_LINE __declspec(noinline)
#endif
