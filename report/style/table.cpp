#include "report/style/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

namespace ticktree::report {
namespace {

// A time's unit stays with its number.
std::size_t end_of_word(std::string_view text) {
  const auto end_from = [text](std::size_t start) {
    return std::min(text.find_first_of(" \n", start), text.size());
  };
  const std::size_t end = end_from(0);
  if (!end || !std::isdigit(static_cast<unsigned char>(text[end - 1]))) return end;
  const std::string_view rest = text.substr(end, text.find_first_of(" \n.,;:)", end + 1) - end);
  return rest == " ns" || rest == " us" || rest == " ms" || rest == " s" ? end_from(end + 1) : end;
}

}  // namespace

std::string Terminal::styled(std::string_view code, std::string_view text) const {
  return has_color && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", code, text)
                                    : std::string(text);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("_-+=:,./@%").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : printable(text))
    word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

std::string wrapped(std::string_view text, std::size_t width, std::size_t indent) {
  std::string result;
  std::size_t column = 0;
  for (bool breaks = false; !text.empty();) {
    const std::size_t end = end_of_word(text);
    const std::string word = printable(text.substr(0, end));
    if (breaks || (column > indent && column + 1 + columns_of(word) > width)) {
      result += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (!result.empty()) {
      result += ' ';
      ++column;
    }
    result += word;
    column += columns_of(word);
    breaks = end < text.size() && text[end] == '\n';
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result;
}

void Table::add(std::vector<std::string> cells, bool is_bold) {
  for (std::string& cell : cells) cell = printable(cell);
  cells.resize(columns_.size());
  rows_.push_back({std::move(cells), is_bold, false});
}

void Table::add_line(std::string text) { rows_.push_back({{std::move(text)}, false, true}); }

void Table::write(std::ostream& out, const Terminal& terminal) const {
  Row titles = {{}, false, false};
  std::vector<std::size_t> widths;
  for (const Column& column : columns_) {
    titles.cells.push_back(column.title);
    widths.push_back(columns_of(column.title));
  }
  for (const Row& row : rows_) {
    for (std::size_t i = 0; !row.is_line && i < widths.size(); ++i)
      widths[i] = std::max(widths[i], columns_of(row.cells[i]));
  }
  const auto line = [&](const Row& row, bool is_titles) {
    std::string text;
    std::size_t owed = 1;  // Spaces, written only if something follows them.
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::string& cell = row.cells[i];
      const std::size_t padding = widths[i] - columns_of(cell);
      const Align align = columns_[i].align;
      if (align == Align::kRight) owed += padding;
      if (!cell.empty())
        text.append(std::exchange(owed, 0), ' ') +=
            align == Align::kDimLeft && !is_titles ? terminal.dim(cell) : cell;
      owed += (align == Align::kRight ? 0 : padding) + (widths[i] ? 2 : 0);
    }
    return text;
  };
  out << terminal.dim(line(titles, true)) << '\n';
  for (const Row& row : rows_)
    out << (row.is_line   ? row.cells[0]
            : row.is_bold ? terminal.bold(line(row, false))
                          : line(row, false))
        << '\n';
}

}  // namespace ticktree::report
