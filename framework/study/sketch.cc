#include "framework/study/sketch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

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

}  // namespace

std::string Sketch::Toml() const {
  std::string body;
  for (const SketchTask& task : tasks) {
    if (!IsUsed(task, *this)) continue;
    absl::StrAppend(&body, "\n[[task]]\nname = \"", task.name, "\"\n",
                    task.count == 1 ? "" : absl::StrCat("count = ", task.count, "\n"),
                    Lines(task.keys), "do = [\"",
                    absl::StrReplaceAll(absl::StrJoin(task.steps, "; "), {{"; ", "\", \""}}),
                    "\"]\n");
  }
  // A mutex says by its name what kind it is, and only one that is used may be described.
  for (const char* kind : {"inherit", "kernel"}) {
    if (body.find(absl::StrCat("lock ", kind)) != std::string::npos) {
      absl::StrAppend(&body, "\n[mutex.", kind, "]\n", kind, " = true\n");
    }
  }
  return absl::StrCat(Lines(keys), "\n[machine]\ncpus = ", cpus, "\n", Lines(machine), body);
}

int Sketch::TaskCount() const {
  int count = 0;
  for (const SketchTask& task : tasks) count += IsUsed(task, *this) ? std::max(task.count, 1) : 0;
  return count;
}

}  // namespace plugsched
