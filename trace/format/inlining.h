// The fold's inner loop stays in registers only if its rare parts are kept out of it.
#pragma once

#ifdef __GNUC__
#define TICKTREE_FOLD_INLINE inline __attribute__((always_inline))
#define TICKTREE_FOLD_APART __attribute__((noinline))
#else
#define TICKTREE_FOLD_INLINE __forceinline
#define TICKTREE_FOLD_APART __declspec(noinline)
#endif
