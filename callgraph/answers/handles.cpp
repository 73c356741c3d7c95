#include "callgraph/answers/handles.h"

#include <algorithm>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

class Handles::Collector : public TimelineVisitor {
 public:
  explicit Collector(Handles& handles) : handles_(handles) {}

  bool begin_thread(const LoadedProcess& process, const ThreadInfo& thread) override {
    process_ = thread.process;
    open_.clear();
    return std::ranges::any_of(process.journal.layouts, [](const auto& entry) {
      return std::ranges::any_of(entry.second, &trace::LayoutItem::is_handle);
    });
  }
  void enter(const Call& call) override { open_.emplace_back(call.begin_ns, NamedValues()); }
  void leave(const Call& /*call*/) override { open_.pop_back(); }
  void arguments(const NamedValues& values) override { open_.back().second = values; }
  void results(const NamedValues& values) override {
    for (const NamedValue& named : values) {
      if (named.is_handle && named.value.bits)
        handles_.origins_[{process_, named.value.bits}].insert(open_.back());
    }
  }

 private:
  Handles& handles_;
  std::uint32_t process_ = 0;
  std::vector<std::pair<Nanoseconds, NamedValues>> open_;
};

Handles::Handles(Recording& recording, const Query& query) {
  Query everything;
  everything.omits_data = query.omits_data;
  everything.folds_standard_library = query.folds_standard_library;
  Collector collector(*this);
  replay(recording, everything, collector);
}

const NamedValues* Handles::origin_of(std::uint32_t process, const Value& pointer,
                                      Nanoseconds at) const {
  if (pointer.type != Value::Type::kPointer) return nullptr;
  const auto found = origins_.find({process, pointer.bits});
  if (found == origins_.end()) return nullptr;
  const auto later = found->second.lower_bound(at);
  return later == found->second.begin() ? nullptr : &std::prev(later)->second;
}

}  // namespace ticktree::callgraph
