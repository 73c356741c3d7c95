// The tree builder's inner loop stays in registers only if its rare parts are kept out of it.
#pragma once

#ifdef __GNUC__
#define TICKTREE_HOT_INLINE inline __attribute__((always_inline))
#define TICKTREE_OUT_OF_LINE __attribute__((noinline))
#define TICKTREE_RARE __attribute__((noinline, cold))
#else
#define TICKTREE_HOT_INLINE __forceinline
#define TICKTREE_OUT_OF_LINE __declspec(noinline)
#define TICKTREE_RARE __declspec(noinline)
#endif
