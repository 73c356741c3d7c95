// The part of process.h that starts a browser.
#include <thread>

#include "platform/environment.h"
#include "platform/process.h"

namespace ticktree::platform {

void open_in_browser(const std::string& address) {
  Command command;
  if (const auto chosen = variable("BROWSER")) {
    command = {*chosen, address};
  } else if (kIsWindows) {
    command = {"rundll32", "url.dll,FileProtocolHandler", address};
  } else if (variable("DISPLAY") || variable("WAYLAND_DISPLAY")) {
    command = {"xdg-open", address};
  } else {
    return;
  }
  // A browser that was not running yet returns only when it is closed.
  std::thread([command] { output_of(command); }).detach();
}

}  // namespace ticktree::platform
