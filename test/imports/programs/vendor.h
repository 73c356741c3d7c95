#pragma once

#include <setjmp.h>

struct Big {
  long words[300];
};
struct Pair {
  long first, second;
};

long many(long a, long b, long c, long d, long e, long f, long g, long h);
double sum(int count, ...);
long ends(struct Big big);
long double half(long double value);
struct Pair swap(struct Pair pair);
int trade_errno(int next);
void jump(jmp_buf* target);
int is_tick(int (*function)(int));
int tick(int value);
