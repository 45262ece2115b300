#include "framework/report/table.h"

#include <utf8proc.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

constexpr size_t kGap = 2;

std::vector<size_t> ColumnWidths(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], WidthOf(Printable(row[i])));
    }
  }
  return widths;
}

bool IsRightAligned(std::string_view alignment, size_t column) {
  return alignment[std::min(column, alignment.size() - 1)] == '>';
}

// Lays out column 0, followed by the columns from `first` up to but not including `end`.
std::string Block(const std::vector<Row>& rows, const std::vector<size_t>& widths,
                  std::string_view alignment, size_t first, size_t end) {
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < std::min(end, row.size()); i = i == 0 ? first : i + 1) {
      const std::string cell = Printable(row[i]);
      const std::string padding(widths[i] - WidthOf(cell), ' ');
      line += IsRightAligned(alignment, i) ? padding + cell : cell + padding;
      line.append(kGap, ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    text += line + "\n";
  }
  return text;
}

std::string CsvCell(const std::string& cell) {
  double number = 0;
  const bool negative = cell.starts_with('-') && cell.size() > 1 && absl::ascii_isdigit(cell[1]) &&
                        absl::SimpleAtod(cell, &number);
  const size_t start = cell.find_first_not_of(' ');
  const bool formula = !negative && start != std::string::npos &&
                       std::string_view("=+-@").find(cell[start]) != std::string_view::npos;
  std::string text = (formula ? "'" : "") + Printable(cell);
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return "\"" + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + "\"";
}

}  // namespace

size_t WidthOf(std::string_view text) {
  // wcwidth would make the output depend on the locale.
  size_t width = 0;
  while (!text.empty())
    width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(TakeCodePoint(text).value_or(U'?')));
  return width;
}

std::string Columns(const std::vector<Row>& rows, std::string_view alignment) {
  const std::vector<size_t> widths = ColumnWidths(rows);
  return Block(rows, widths, alignment, 1, widths.size());
}

std::string ColumnsWithin(size_t width, const std::vector<Row>& rows, std::string_view alignment) {
  const std::vector<size_t> widths = ColumnWidths(rows);
  std::vector<std::string> blocks;
  for (size_t first = 1, end = 1; first < widths.size(); first = end) {
    size_t used = widths.front();
    while (end < widths.size() && (end == first || used + kGap + widths[end] <= width)) {
      used += kGap + widths[end++];
    }
    blocks.push_back(Block(rows, widths, alignment, first, end));
  }
  return absl::StrJoin(blocks, "\n");
}

std::string Wrapped(const std::string& lead, std::string_view text, size_t width) {
  const size_t indent = WidthOf(lead);
  std::string lines = lead;
  size_t column = indent;
  const std::vector<std::string> words = absl::StrSplit(Printable(text), ' ', absl::SkipEmpty());
  for (const std::string& word : words) {
    if (column > indent && column + 1 + WidthOf(word) > width) {
      lines += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += WidthOf(word);
  }
  return lines + "\n";
}

std::string Csv(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) text += (i > 0 ? "," : "") + CsvCell(row[i]);
    text += '\n';
  }
  return text;
}

std::string CsvNumber(std::optional<double> number) {
  return number ? absl::StrFormat("%.15g", *number) : "";
}

std::string MarkdownText(std::string_view text) {
  const std::string plain = Printable(text);
  std::string escaped;
  for (size_t i = 0; i < plain.size(); ++i) {
    const bool within_word = plain[i] == '_' && i > 0 && absl::ascii_isalnum(plain[i - 1]) &&
                             absl::ascii_isalnum(plain[i + 1]);
    const bool special = std::string_view("\\`*_[]<>|&~#").find(plain[i]) != std::string_view::npos;
    if (special && !within_word) escaped += '\\';
    escaped += plain[i];
  }
  return escaped;
}

std::string MarkdownTable(const std::vector<Row>& rows, std::string_view alignment) {
  std::string text;
  for (const Row& row : rows) {
    for (const std::string& cell : row) text += "| " + MarkdownText(cell) + " ";
    text += "|\n";
    if (&row != &rows.front()) continue;
    for (size_t i = 0; i < row.size(); ++i) text += IsRightAligned(alignment, i) ? "|--:" : "|---";
    text += "|\n";
  }
  return text;
}

}  // namespace plugsched
