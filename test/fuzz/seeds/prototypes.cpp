// A parameter of each kind that --args tells apart.
enum class Kind : short { kScan = -1, kLookup };
struct Base {
  long id;
};
struct Item : Base {
  Item* next;
  const char* name;
  unsigned sizes[2];
  Kind kind;
  int flag : 3;
  union {
    float weight;
    char letter;
  };
  int count(bool all) const;
};
struct Pair {
  double first;
  int second;
};
struct Owner {
  ~Owner();
  Item item;
};

int Item::count(bool all) const { return all ? flag : letter; }
Pair find(const Item* item, Pair pair, Kind kind) {
  return {pair.first, item->count(kind < Kind())};
}
Item copy(const Item& item, Owner owner, long double /*unused*/, ...) {
  return item.id ? item : owner.item;
}
[[gnu::noinline]] static float scale(int /*dropped*/, Pair pair, float by) {
  return by * static_cast<float>(pair.second);
}
float many(char a, short b, int c, long d, void* e, const char* f, unsigned g, float h) {
  return scale(1, {h, a + b + c + *f}, e && d ? h : static_cast<float>(g));
}
