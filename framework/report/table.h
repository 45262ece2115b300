// Rows of text, laid out for a terminal, a spreadsheet or Markdown. In each, a cell stays text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plugsched {

using Row = std::vector<std::string>;

inline constexpr size_t kDefaultWidth = 100;

// The columns that printable text takes on a terminal.
size_t WidthOf(std::string_view text);

// `alignment` has '<' or '>' for each column; its last character holds for the rest.
std::string Columns(const std::vector<Row>& rows, std::string_view alignment);

// The same, but with the columns after the first split into as many blocks as `width` calls for.
std::string ColumnsWithin(size_t width, const std::vector<Row>& rows, std::string_view alignment);

// Breaks a paragraph at blanks. It begins with `lead`, and later lines are indented as far.
std::string Wrapped(const std::string& lead, std::string_view text, size_t width);

// RFC 4180, with "\n" for line ends. Text that a spreadsheet would run as a formula gets a "'".
std::string Csv(const std::vector<Row>& rows);

// With every digit that matters; empty for nothing.
std::string CsvNumber(std::optional<double> number);

// The first row is the heading.
std::string MarkdownTable(const std::vector<Row>& rows, std::string_view alignment);
std::string MarkdownText(std::string_view text);

}  // namespace plugsched
