/* Numeric C with small helpers in inner loops: stb draws noise, then encodes and
   decodes it as PNG and JPEG. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#include "stb_image.h"
#include "stb_image_write.h"
#include "stb_perlin.h"

enum { kSide = 640, kChannels = 3, kBytes = kSide * kSide * kChannels };

typedef struct {
  unsigned char* bytes;
  int size;
} Encoded;

static void append(void* context, void* data, int size) {
  Encoded* out = context;
  memcpy(out->bytes + out->size, data, (size_t)size);
  out->size += size;
}

static uint64_t decoded_sum(const Encoded* in) {
  int width, height, channels;
  unsigned char* pixels =
      stbi_load_from_memory(in->bytes, in->size, &width, &height, &channels, kChannels);
  uint64_t sum = 0;
  for (int i = 0; i < kBytes; ++i) sum += pixels[i];
  stbi_image_free(pixels);
  return sum;
}

uint64_t phase_image(void) {
  unsigned char* pixels = malloc(kBytes);
  for (int i = 0; i < kBytes; ++i) {
    const int x = i / kChannels % kSide, y = i / kChannels / kSide, channel = i % kChannels;
    pixels[i] =
        (unsigned char)(128 + 100 * stb_perlin_noise3(x / 40.f, y / 40.f, channel + .5f, 0, 0, 0));
  }
  Encoded png = {malloc(2 * kBytes), 0}, jpeg = {malloc(2 * kBytes), 0};
  stbi_write_png_to_func(append, &png, kSide, kSide, kChannels, pixels, kSide * kChannels);
  stbi_write_jpg_to_func(append, &jpeg, kSide, kSide, kChannels, pixels, 90);
  const uint64_t sum = decoded_sum(&png) + decoded_sum(&jpeg);
  free(jpeg.bytes);
  free(png.bytes);
  free(pixels);
  return sum;
}
