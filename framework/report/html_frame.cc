#include "framework/report/html_frame.h"

#include "absl/strings/str_replace.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// Takes the folders off a title such as "configs/desktop.toml with two-cpus".
std::string ShortTitle(const std::string& title) {
  const size_t slash = title.rfind('/', title.rfind(" with "));
  return slash == std::string::npos ? title : title.substr(slash + 1);
}

}  // namespace

std::string HtmlPage(const PageFrame& frame, const std::function<void(JsonWriter&)>& more) {
  const std::string title = Printable(frame.title);
  const std::string data = JsonWriter::Document(
      [&](JsonWriter& json) {
        json.Field("title", ShortTitle(title));
        json.Field("command", frame.command);
        json.Field("verdict", frame.verdict);
        json.Field("details", absl::StrReplaceAll(frame.details, {{title, ShortTitle(title)}}));
        json.Field("findings", frame.findings);
        json.Objects("tables", frame.tables, [&](const PageTable& table) {
          json.Field("title", table.title);
          json.Field("rows", table.rows);
          json.Field("note", table.note);
        });
        more(json);
      },
      JsonWriter::Layout::kCompact);
  std::string scripts;
  for (const char* name :
       {"elements.js", "lanes.js", "painter.js", "cursor.js", "timeline.js", "waits.js",
        "charts.js", "matrix.js", "scales.js", "curves.js", "sweep.js", "main.js"}) {
    scripts += PageFile(name);
  }
  // Every '<' in the data is escaped, so that a task's name cannot close the script element.
  return absl::StrReplaceAll(std::string(PageFile("page.html")),
                             {{"/*style*/", std::string(PageFile("page.css"))},
                              {"/*library*/", std::string(PageFile("chart.min.js"))},
                              {"/*scripts*/", scripts},
                              {"/*data*/", absl::StrReplaceAll(data, {{"<", "\\u003c"}})}});
}

}  // namespace plugsched
