#include "vendor.h"

int main(void) { return !is_tick(tick) || tick(1) != 2; }
