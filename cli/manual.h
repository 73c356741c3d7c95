// The man page and the shell completions, made from what the commands declare so that they cannot
// fall behind it.
#pragma once

#include <ostream>

namespace ticktree::cli {

void write_man_page(std::ostream& out);
void write_bash_completion(std::ostream& out);
void write_zsh_completion(std::ostream& out);

}  // namespace ticktree::cli
