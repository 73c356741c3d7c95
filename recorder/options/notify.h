// How the recorder, which prints nothing itself, gets a message to the user.
#pragma once

#include <functional>
#include <string>

namespace ticktree::recorder {

using Notify = std::function<void(const std::string& message)>;

}  // namespace ticktree::recorder
