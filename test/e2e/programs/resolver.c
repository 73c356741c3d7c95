// An ifunc resolver runs while its module is still being relocated: earliest if a pointer needs it.
__attribute__((noinline)) static int chosen(void) { return 0; }

__attribute__((used)) static int (*resolve(void))(void) { return chosen; }

int dispatched(void) __attribute__((ifunc("resolve")));

static int (*volatile pointer)(void) = dispatched;

int main(void) { return dispatched() + pointer(); }
