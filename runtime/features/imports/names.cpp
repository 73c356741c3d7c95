#include "runtime/features/imports/names.h"

#include "runtime/features/foreign/foreign.h"

namespace ticktree::imports {
namespace {

char left_alone[4096];
bool has_news;

}  // namespace

bool any_matches(const char* list, Text text, bool (*matches)(Text, Text)) {
  for (const char* start = list; *start;) {
    const char* end = start;
    while (*end && *end != ';') ++end;
    if (matches({start, static_cast<size_t>(end - start)}, text)) return true;
    start = *end ? end + 1 : end;
  }
  return false;
}

bool is_hook(const char* symbol) {
  return any_matches(
      "__cyg_profile_func_*;__fentry__;__return__;_penter;_pexit;__gmon_start__;ticktree_*;__"
      "sanitizer_*;"
      "__asan_*;__tsan_*;__msan_*;__ubsan_*",
      text_of(symbol));
}

void note_left_alone(const char* symbol) {
  if (any_matches(left_alone, text_of(symbol))) return;
  const size_t size = text_of(left_alone).size;
  if (size + 1 >= sizeof left_alone) return;
  TextBuilder(left_alone + size, sizeof left_alone - size) << (size ? ";" : "") << symbol;
  has_news = true;
}

void publish_left_alone() {
  if (has_news) runtime::ticktree_note_property_("left_alone", left_alone);
  has_news = false;
}

}  // namespace ticktree::imports
