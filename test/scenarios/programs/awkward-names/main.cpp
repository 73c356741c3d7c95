#include <cstdio>
#include <utility>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

// As a mangled name, "f" would mean the type float.
extern "C" NOINLINE void f() { sink = 1; }

namespace geometry {

struct Shape {
  NOINLINE void operator()(int value) const {
    f();
    sink = value;
  }
  NOINLINE bool operator<(const Shape&) const {
    f();
    return sink != 0;
  }
  NOINLINE void visit(void (*callback)()) const {
    callback();
    sink = 2;
  }
};

NOINLINE void leaf() { sink = 3; }

template <typename Function, int... Values>
NOINLINE void apply(Function function, std::integer_sequence<int, Values...>) {
  function(sizeof...(Values));
  sink = 4;
}

}  // namespace geometry

int main() {
  geometry::Shape shape;
  shape(1);
  sink = shape < shape;  // NOLINT(misc-redundant-expression): the call is the point.
  shape.visit(f);

  auto lambda = [](auto count) NOINLINE {
    geometry::leaf();
    sink = int(count);
  };
  geometry::apply(lambda, std::make_integer_sequence<int, 800>());
  std::puts("ok");
}
