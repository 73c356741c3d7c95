// `ticktree cc --standby` has the linker take this, and the runtime looks for it.
extern "C" __attribute__((visibility("default"), used, retain))
const char ticktree_standby_default_[] = "";
