#include "tools/plugsched/verbs/hunt_start.h"

#include <set>

#include "absl/strings/str_join.h"
#include "framework/input/document.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"

namespace plugsched {
namespace {

constexpr int kMaxStartingTasks = 200;

std::string InlineToml(const Node& node) {
  std::vector<std::string> parts;
  parts.reserve(node.children.size());
  for (const Node& child : node.children)
    parts.push_back((node.Is(Node::Type::kTable) ? TomlString(child.key) + " = " : "") +
                    InlineToml(child));
  if (node.Is(Node::Type::kTable)) return "{ " + absl::StrJoin(parts, ", ") + " }";
  if (node.Is(Node::Type::kList)) return "[" + absl::StrJoin(parts, ", ") + "]";
  return node.Is(Node::Type::kString) ? TomlString(node.text) : node.text;
}

SketchKeys KeysBut(const Node& table, const std::set<std::string>& left_out) {
  SketchKeys keys;
  for (const Node& child : table.children) {
    if (!left_out.contains(child.key)) keys[child.key] = InlineToml(child);
  }
  return keys;
}

absl::StatusOr<Node> TomlOf(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadTextFile(path);
  absl::StatusOr<Node> root = text.ok() ? ParseToml(*text, path) : text.status();
  if (!root.ok())
    return At(
        {path},
        BadInput("a hunt starts from a TOML workload; plugsched import makes one of a trace"));
  return root;
}

SketchTask TaskOf(const Node& table, const TaskSpec& spec) {
  SketchTask task{spec.name, spec.count, KeysBut(table, {"name", "count", "do", "forked"})};
  const Node& steps = *table.Find("do");
  for (const Node& step : steps.Is(Node::Type::kList) ? steps.children : std::vector{steps}) {
    const std::string value = InlineToml(step);
    const bool plain = value == "\"" + step.text + "\"" && step.text.find(';') == std::string::npos;
    task.steps.push_back(plain ? step.text : value);
  }
  if (task.steps.empty()) task.steps = {"yield"};
  return task;
}

}  // namespace

absl::StatusOr<Sketch> StartingSketch(const Workload& workload, const CommandLine& command_line) {
  Sketch sketch{workload.machine.cpus};
  bool has_own_machine = false;
  if (!workload.file.empty()) {
    PS_ASSIGN_OR_RETURN(const Node root, TomlOf(workload.file));
    for (const char* kind : {"mutex", "semaphore", "barrier", "pipe"}) {
      if (const Node* objects = root.Find(kind)) sketch.keys[kind] = InlineToml(*objects);
    }
    PS_ASSIGN_OR_RETURN(const std::span<const Node> tables, root.Tables("task"));
    for (size_t i = 0; i < tables.size(); ++i)
      sketch.tasks.push_back(TaskOf(tables[i], workload.tasks[i]));
    if (sketch.TaskCount() > kMaxStartingTasks)
      return At({workload.file},
                BadInput("a hunt starts from at most ", kMaxStartingTasks, " tasks"));
    const Node* machine = root.Find("machine");
    has_own_machine =
        machine != nullptr && machine->Is(Node::Type::kTable) && !command_line.Has("machine");
    if (has_own_machine) sketch.machine = KeysBut(*machine, {"cpus"});
  }
  if (!has_own_machine && !workload.machine.file.empty()) {
    PS_ASSIGN_OR_RETURN(const Node root, TomlOf(workload.machine.file));
    const Node* machine = root.Find("machine");
    sketch.machine = KeysBut(machine != nullptr ? *machine : root, {"cpus"});
  }
  return sketch;
}

}  // namespace plugsched
