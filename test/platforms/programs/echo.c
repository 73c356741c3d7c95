/* Stands in for cl and dot: prints its arguments, one a line, and ends as an SVG file does. */
#include <stdio.h>

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) puts(argv[i]);
  puts("</svg>");
  return 0;
}
