// Reads a table of reference figures.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "framework/os/text_file.h"
#include "tests/support/testing.h"

namespace plugsched {

inline const std::string kReferenceFolder = SOURCE_DIR "/tests/reference/";

// The cells of one row, by the names of their columns.
using Row = std::map<std::string, std::string>;

inline std::vector<Row> ReadRows(const std::string& file) {
  const std::vector<std::string> lines =
      absl::StrSplit(Ok(ReadTextFile(kReferenceFolder + file)), '\n', absl::SkipEmpty());
  REQUIRE(lines.size() > 1);
  const std::vector<std::string> columns = absl::StrSplit(lines.front(), ',');
  std::vector<Row> rows(lines.size() - 1);
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string> cells = absl::StrSplit(lines[i + 1], ',');
    for (size_t j = 0; j < cells.size(); ++j) rows[i][columns[j]] = cells[j];
  }
  return rows;
}

}  // namespace plugsched
