#include "vendor.h"

int run(int value) { return tick(tick(value)) + 1; }
