#include "report/html/page_template.h"

namespace ticktree::report {

std::string_view page_template() {
  static constexpr unsigned char kPage[] = {
#include "page.inc"
  };
  return {reinterpret_cast<const char*>(kPage), sizeof kPage};
}

}  // namespace ticktree::report
