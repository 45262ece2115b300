// What every page has, around its own data. page/types.d.ts describes the JSON.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/report/json.h"
#include "framework/report/table.h"

namespace plugsched {

struct PageTable {
  std::string title;
  std::vector<Row> rows;  // the first is the heading
  std::string note;
};

struct PageFrame {
  std::string title;
  std::string command;
  std::string verdict;
  std::string details;  // lines of plain text, under the verdict
  std::vector<std::string> findings;
  std::vector<PageTable> tables;
};

// `more` writes the members that only this kind of page has.
std::string HtmlPage(const PageFrame& frame, const std::function<void(JsonWriter&)>& more);

// A file of page/, or chart.min.js; the build embeds them.
std::string_view PageFile(std::string_view name);

}  // namespace plugsched
