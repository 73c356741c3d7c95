// The tutorial's program. It prices 400,000 orders, and is slower than it should be, now and then
// much slower, and leaks.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

struct Item {
  std::string name;
  long price;
};

std::vector<Item> items;

[[gnu::noinline]] void load_items() {
  for (long i = 0; i < 1000; ++i) items.push_back({"item " + std::to_string(i), i % 97});
  std::sort(items.begin(), items.end(),
            [](const Item& a, const Item& b) { return a.name < b.name; });
}

[[gnu::noinline]] long price_of(const std::string& name) {
#ifdef FIXED
  const auto is_before = [](const Item& item, const std::string& key) { return item.name < key; };
  const auto found = std::lower_bound(items.begin(), items.end(), name, is_before);
  if (found != items.end() && found->name == name) return found->price;
#else
  for (const Item& item : items) {
    if (item.name == name) return item.price;
  }
#endif
  return 0;
}

[[gnu::noinline]] long count_stock() {
  long sum = 0;
  for (const Item& item : items) sum += price_of(item.name);
  return sum;
}

[[gnu::noinline]] const char* make_receipt(const std::string& name) { return strdup(name.c_str()); }

[[gnu::noinline]] long handle_order(const std::string& name) {
  if (name == "audit") return count_stock();
  return price_of(make_receipt(name));
}

int main() {
  load_items();
  long total = 0;
  for (long i = 0; i < 400000; ++i)
    total += handle_order(i % 150000 == 777 ? "audit" : "item " + std::to_string(i * 7 % 1000));
  std::printf("%ld\n", total);
}
