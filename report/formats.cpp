#include "report/formats.h"

#include <array>

namespace ticktree::report {
namespace {

void write_text(const Job& job, std::ostream& out) {
  write_text_report(job.profile, job.options, out);
}

constexpr std::array kFormats = {
    Format{"text", ".txt ", true, write_text},
    Format{"json", ".json ", true, write_json},
    Format{"csv", ".csv ", false, write_csv},
};

}  // namespace

std::span<const Format> formats() { return kFormats; }

}  // namespace ticktree::report
