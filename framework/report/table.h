// Lays out rows of text for a terminal, a spreadsheet or Markdown. Cells are escaped, so that they
// cannot act as terminal codes, formulas or markup.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plugsched {

using Row = std::vector<std::string>;

inline constexpr size_t kDefaultWidth = 100;

// The number of terminal columns that printable text occupies.
size_t WidthOf(std::string_view text);

// Lays out a table for a terminal. `alignment` has '<' (left) or '>' (right) for each column, and
// its last character applies to any further columns.
std::string Columns(const std::vector<Row>& rows, std::string_view alignment);

// Like Columns, but splits a table that is wider than `width` into several, each of which repeats
// the first column.
std::string ColumnsWithin(size_t width, const std::vector<Row>& rows, std::string_view alignment);

// Wraps a paragraph at spaces. The first line begins with `lead`, and later lines are indented by
// the width of `lead`.
std::string Wrapped(const std::string& lead, std::string_view text, size_t width);

// Writes CSV as in RFC 4180, but with "\n" for line ends. A cell that a spreadsheet would run as a
// formula gets a "'" in front.
std::string Csv(const std::vector<Row>& rows);

// Writes a number with up to 15 significant digits, or an empty cell if there is no number.
std::string CsvNumber(std::optional<double> number);

// The first row is the heading.
std::string MarkdownTable(const std::vector<Row>& rows, std::string_view alignment);

// Escapes the characters that Markdown would treat as markup.
std::string MarkdownText(std::string_view text);

}  // namespace plugsched
