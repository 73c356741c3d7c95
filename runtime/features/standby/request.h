// The process's side of trace/format/attachment.h. Protected.
#pragma once

#include "runtime/os/os.h"

namespace ticktree::runtime {

// Makes the process ready for requests, and shows that it is. Returns why not, or null.
const char* offer_standby();

// The variables of the request with this token, for `release_file`. The data is null if there is no
// such request, or if it comes from somebody who may not record this process.
format::Text read_request(uint64_t token);

void answer_request(format::Text request, const char* answer);

// Whether the `attach` that the settings are from is still there.
bool is_attach_alive();

}  // namespace ticktree::runtime
