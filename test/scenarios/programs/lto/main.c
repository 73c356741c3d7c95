#include <stdio.h>

void reader_run(void);
void writer_run(void);

int main(void) {
  reader_run();
  writer_run();
  puts("ok");
  return 0;
}
