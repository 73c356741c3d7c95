// A game loop with regions, a value and markers.
//
//   ticktree run ./game
//   ticktree tree --from 'level loaded'
//   ticktree top --roll-up 2
#include <ticktree.h>

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

struct Body {
  double position = 0;
  double speed = 1;
};

struct World {
  static constexpr std::size_t kBudget = 4 << 20;

  std::size_t free_memory() const { return kBudget - bodies.capacity() * sizeof(Body); }

  std::vector<Body> bodies;
  double brightness = 0;
};

[[gnu::noinline]] void spawn(World& world, std::size_t count) {
  world.bodies.resize(world.bodies.size() + count);
}

[[gnu::noinline]] void move_bodies(World& world) {
  for (Body& body : world.bodies) {
    body.speed -= std::sin(body.position) / 60;
    body.position += body.speed / 60;
  }
}

[[gnu::noinline]] void draw_layer(World& world, int layer) {
  for (const Body& body : world.bodies) world.brightness += std::cos(body.position * layer);
}

[[gnu::noinline]] void play_frame(World& world, int frame) {
  {
    TICKTREE_REGION("Game:Update");
    if (frame % 40 == 39) {
      TICKTREE_MARKER_COLOR("wave", TICKTREE_ORANGE);
      spawn(world, 10000);
    }
    move_bodies(world);
  }
  for (int layer = 1; layer <= 2; ++layer) {
    const std::string name = "Game:Draw:Layer" + std::to_string(layer);
    TICKTREE_REGION(name.c_str());
    draw_layer(world, layer);
  }
  TICKTREE_VALUE("free memory", world.free_memory());
}

int main() {
  World world;
  ticktree_set_thread_name("game loop");
  TICKTREE_REGION_BEGIN("Game:Load");
  spawn(world, 20000);
  TICKTREE_REGION_END();
  TICKTREE_MARKER_COLOR("level loaded", TICKTREE_GREEN);
  for (int frame = 0; frame < 120; ++frame) play_frame(world, frame);
  std::printf("brightness %.0f\n", world.brightness);
}
