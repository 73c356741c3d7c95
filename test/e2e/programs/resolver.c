// An ifunc resolver runs while the program is still being relocated.
__attribute__((noinline)) static int chosen(void) { return 0; }

__attribute__((used)) static int (*resolve(void))(void) { return chosen; }

int dispatched(void) __attribute__((ifunc("resolve")));

int main(void) { return dispatched(); }
