// Aligned text for a terminal. Names come from users' programs, so control characters are defused.
#pragma once

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/names/unicode.h"

namespace ticktree::report {

struct Terminal {
  std::size_t width = 100;
  bool has_color = false;

  std::string bold(std::string_view text) const { return styled("1", text); }
  std::string dim(std::string_view text) const { return styled("2", text); }
  std::string warning(std::string_view text) const { return styled("33", text); }

 private:
  std::string styled(std::string_view code, std::string_view text) const;
};

using symbolizer::columns_of;
using symbolizer::printable;

std::string shell_word(std::string_view text);  // Quoted, if a shell would need that.
// Breaks lines at spaces, and indents all but the first.
std::string wrapped(std::string_view text, std::size_t width, std::size_t indent);

class Table {
 public:
  enum class Align { kRight, kLeft, kDimLeft };
  struct Column {
    std::string title;
    Align align = Align::kRight;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add(std::vector<std::string> cells, bool is_bold = false);
  void add_line(std::string text = {});  // Across all columns.
  void write(std::ostream& out, const Terminal& terminal) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    bool is_bold;
    bool is_line;
  };

  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

}  // namespace ticktree::report
