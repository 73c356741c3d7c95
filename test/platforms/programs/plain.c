/* A library that was not rebuilt: a function with a frame, and a leaf without. */
__attribute__((noipa)) unsigned library_leaf(unsigned value) {
  for (int i = 0; i < 100000; ++i) value = value * 1664525U + (value >> 7);
  return value;
}

unsigned library(unsigned value) {
  for (int i = 0; i < 10; ++i) value = library_leaf(value) + 1;
  return value;
}
