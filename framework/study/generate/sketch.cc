#include "framework/study/generate/sketch.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

bool IsUsed(const SketchTask& task, const Sketch& sketch) {
  return task.count > 0 || std::ranges::any_of(sketch.tasks, [&](const SketchTask& other) {
           return absl::StrJoin(other.steps, "; ").find("fork " + task.name) != std::string::npos;
         });
}

std::string Lines(const SketchKeys& keys) {
  std::string text;
  for (const auto& [key, value] : keys) absl::StrAppend(&text, key, " = ", value, "\n");
  return text;
}

void AppendStep(std::string* text, const std::string& step) {
  const bool is_value = step.starts_with('{') || step.starts_with('"');
  *text += is_value ? step : "\"" + absl::StrReplaceAll(step, {{"; ", "\", \""}}) + "\"";
}

// A length is a number and a unit, and is no part of a longer word.
void ChangeLengthsIn(std::string& text, const std::function<Duration(Duration)>& change) {
  for (size_t start = 0; start < text.size(); ++start) {
    if (!absl::ascii_isdigit(text[start]) || (start > 0 && absl::ascii_isalnum(text[start - 1])))
      continue;
    const size_t unit = text.find_first_not_of(' ', text.find_first_not_of("0123456789._", start));
    const size_t end = std::min(text.find_first_of(" \".;+,", unit), text.size());
    const absl::StatusOr<Duration> length = ParseDuration(text.substr(start, end - start));
    if (!length.ok() || *length == Duration(0)) continue;
    const std::string changed =
        FormatDuration(std::clamp(change(*length), Duration(1), kLongestRun));
    text.replace(start, end - start, changed);
    start += changed.size();
  }
}

}  // namespace

std::string Sketch::Toml() const {
  std::string body;
  for (const SketchTask& task : tasks) {
    if (!IsUsed(task, *this)) continue;
    absl::StrAppend(&body, "\n[[task]]\nname = ", TomlString(task.name), "\n",
                    task.count == 1 ? "" : absl::StrCat("count = ", task.count, "\n"),
                    Lines(task.keys), "do = [", absl::StrJoin(task.steps, ", ", AppendStep), "]\n");
  }
  // A mutex says by its name what kind it is, and only one that is used may be described.
  for (const char* kind : {"inherit", "kernel"}) {
    if (!keys.contains("mutex") && body.find(absl::StrCat("lock ", kind)) != std::string::npos) {
      absl::StrAppend(&body, "\n[mutex.", kind, "]\n", kind, " = true\n");
    }
  }
  return absl::StrCat(Lines(keys), "\n[machine]\ncpus = ", cpus, "\n", Lines(machine), body);
}

void ChangeLengths(Sketch& sketch, const std::function<Duration(Duration)>& change) {
  for (SketchTask& task : sketch.tasks) {
    if (task.keys.contains("start")) ChangeLengthsIn(task.keys["start"], change);
    for (std::string& step : task.steps) ChangeLengthsIn(step, change);
  }
}

int Sketch::TaskCount() const {
  int count = 0;
  for (const SketchTask& task : tasks) count += IsUsed(task, *this) ? std::max(task.count, 1) : 0;
  return count;
}

}  // namespace plugsched
