// Calls the Rust library of ledger.rs.
#include <stdint.h>

void ledger_lose(uint64_t count);

int main(void) {
  ledger_lose(100);
  return 0;
}
