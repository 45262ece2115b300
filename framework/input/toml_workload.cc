#include "framework/input/toml_workload.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "framework/input/draft.h"
#include "framework/input/machine_reader.h"
#include "framework/input/toml_claims.h"
#include "framework/input/toml_task.h"
#include "framework/input/toml_variants.h"
#include "framework/input/workload_checks.h"
#include "framework/model/barrier_size.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

constexpr int64_t kLargestCount = 1'000'000'000;

// A path that is written in a file is relative to that file's folder.
std::string Beside(const std::string& file, const std::string& path) {
  return (std::filesystem::path(file).parent_path() / path).string();
}

absl::StatusOr<Setting> ReadScheduler(const Node& node) {
  PS_ASSIGN_OR_RETURN(std::string name, node.String());
  name = Trimmed(name);
  const bool is_file = name.find('/') != std::string::npos;
  return Setting{node.key, is_file ? Beside(*node.file, name) : name, node.origin()};
}

absl::StatusOr<Machine> ReadNamedMachine(const Node& node) {
  PS_ASSIGN_OR_RETURN(const std::string name, node.String());
  const std::string beside = Beside(*node.file, name);
  std::error_code ignored;
  const bool shipped =
      !std::filesystem::exists(beside, ignored) && name.find('/') == std::string::npos;
  absl::StatusOr<Machine> machine = ReadMachineFileWithoutQuoting(shipped ? name : beside);
  PS_RETURN_IF_ERROR(At(node.origin(), machine.status()));
  return machine;
}

// A workload names its machine, describes it, or adds devices to the machine that `base` names.
absl::StatusOr<Machine> ReadWorkloadsMachine(const Node& node) {
  if (node.Is(Node::Type::kString)) return ReadNamedMachine(node);
  const Node* base = node.Is(Node::Type::kTable) ? node.Find("base") : nullptr;
  if (base == nullptr) return ReadMachine(node);
  for (const Node& member : node.children) {
    if (member.key == "base" || member.key == "device") continue;
    return member.Error("only devices can be added to a named machine; to set ", Quoted(member.key),
                        ", describe the whole machine in [machine]");
  }
  PS_ASSIGN_OR_RETURN(Machine machine, ReadNamedMachine(*base));
  if (const Node* devices = node.Find("device")) PS_RETURN_IF_ERROR(ReadDevices(*devices, machine));
  return machine;
}

absl::Status ReadRunSettings(const Node& root, Workload& workload) {
  PS_RETURN_IF_ERROR(root.GetParsed("duration", workload.duration, ParseDuration));
  if (workload.duration == Duration(0)) {
    return root.Find("duration")->Error("the duration must be above 0");
  }
  PS_RETURN_IF_ERROR(root.Get("hz", workload.hz, 1, kHighestTickRate));
  PS_RETURN_IF_ERROR(root.Get("seed", workload.seed, 0, kLargestSeed));
  PS_RETURN_IF_ERROR(root.GetWith("cpusched", workload.scheduler, ReadScheduler));
  return root.GetWith("machine", workload.machine, ReadWorkloadsMachine);
}

// Accepts both `ule.slice = 25` and `"ule.slice" = 25`.
absl::Status ReadTunables(const Node& table, const std::string& prefix,
                          std::vector<Setting>& tunables) {
  PS_RETURN_IF_ERROR(table.CheckIsTable());
  for (const Node& entry : table.children) {
    const std::string name = prefix + entry.key;
    if (entry.Is(Node::Type::kTable)) {
      PS_RETURN_IF_ERROR(ReadTunables(entry, name + ".", tunables));
    } else if (entry.Is(Node::Type::kList)) {
      return BadInput(entry.Expected("a single value").message(),
                      "; to try several values, give them on the command line of plugsched sweep");
    } else if (name.find('.') == std::string::npos) {
      return entry.Error("a tunable needs its scheduler's name in front, as in NAME.",
                         Printable(name));
    } else {
      tunables.push_back({name, entry.text, entry.origin()});
    }
  }
  return absl::OkStatus();
}

absl::Status ReadSwitches(const Node& root, std::vector<SchedulerSwitch>& switches) {
  PS_ASSIGN_OR_RETURN(const std::span<const Node> tables, root.Tables("switch"));
  for (const Node& table : tables) {
    PS_RETURN_IF_ERROR(table.CheckKeys({"at", "cpusched", "tunables"}));
    SchedulerSwitch& change = switches.emplace_back();
    PS_RETURN_IF_ERROR(table.GetParsed("at", change.time, ParseDuration));
    if (change.time == Time(0))
      return table.Error("a switch needs a time above 0, as in at = \"10s\"");
    PS_RETURN_IF_ERROR(table.GetWith("cpusched", change.scheduler, ReadScheduler));
    if (const Node* tunables = table.Find("tunables"))
      PS_RETURN_IF_ERROR(ReadTunables(*tunables, "", change.tunables));
  }
  std::ranges::stable_sort(switches, {}, &SchedulerSwitch::time);
  return absl::OkStatus();
}

absl::Status ReadUntil(const Node& root, WorkloadDraft& draft) {
  PS_ASSIGN_OR_RETURN(const std::vector<std::string> names, root.Strings("until"));
  for (const std::string& name : names) {
    if (draft.tasks.Find(name) == kNoObject) {
      return root.Find("until")->Error(Unknown("task", name, draft.tasks.All()));
    }
    if (draft.tasks[name].count == 0 && !draft.tasks[name].IsForkedOnce()) {
      return root.Find("until")->Error(
          Quoted(name),
          " is only forked, so another copy could always start; name its parent instead");
    }
    draft.tasks[name].ends_run = true;
  }
  return absl::OkStatus();
}

// Reads the tables [kind.NAME], each of which adjusts an object that the steps use.
template <class Object, class Reader>
absl::Status ReadObjects(const Node& root, const std::string& kind, Names<Object>& names,
                         const std::vector<std::string>& keys, Reader read) {
  const Node* tables = root.Find(kind);
  if (tables == nullptr) return absl::OkStatus();
  if (!tables->Is(Node::Type::kTable)) return tables->Expected("written as [" + kind + ".NAME]");
  for (const Node& table : tables->children) {
    PS_RETURN_IF_ERROR(table.CheckKeys(keys));
    if (names.Find(table.key) == kNoObject) {
      if (table.inherited) continue;
      return table.Error("no step uses this: ", Unknown(kind, table.key, names.All()));
    }
    PS_RETURN_IF_ERROR(read(table, names[table.key]));
  }
  return absl::OkStatus();
}

absl::Status ReadMutex(const Node& table, Mutex& mutex) {
  PS_RETURN_IF_ERROR(table.Get("kernel", mutex.kernel));
  mutex.inherit = mutex.kernel;
  return table.Get("inherit", mutex.inherit);
}

absl::Status ReadSemaphore(const Node& table, Semaphore& semaphore) {
  return table.Get("initial", semaphore.initial, 0, kLargestCount);
}

absl::Status ReadBarrier(const Node& table, Barrier& barrier) {
  return table.Get("parties", barrier.parties, 1, kMaxLiveTasks);
}

absl::Status ReadPipe(const Node& table, Pipe& pipe) {
  PS_RETURN_IF_ERROR(table.Get("capacity", pipe.capacity, 1, kLargestCount));
  return table.Get("socket", pipe.socket);
}

// A barrier with no stated size waits for all the tasks that use it.
absl::Status SizeBarriers(WorkloadDraft& draft) {
  Workload& workload = draft.workload;
  for (const TaskSpec& task : workload.tasks) {
    for (const Step& step : task.steps) {
      if (step.action != Action::kBarrier) continue;
      const Barrier& barrier = workload.barriers[step.object];
      if (task.count == 0 && barrier.parties == 0) {
        return At(draft.OriginOf(step.line),
                  BadInput("forked tasks use this barrier, so give its size: [barrier.",
                           Printable(barrier.name), "] parties = N"));
      }
    }
  }
  const std::vector<int64_t> users = DefaultBarrierSizes(workload);
  for (size_t i = 0; i < users.size(); ++i) {
    if (workload.barriers[i].parties == 0) workload.barriers[i].parties = users[i];
  }
  return absl::OkStatus();
}

absl::StatusOr<Workload> ReadWithoutVariants(const Node& root) {
  WorkloadDraft draft(*root.file);
  PS_RETURN_IF_ERROR(ReadRunSettings(root, draft.workload));
  draft.workload.machine_files = {draft.workload.machine.file};
  if (const Node* tunables = root.Find("tunables")) {
    PS_RETURN_IF_ERROR(ReadTunables(*tunables, "", draft.workload.tunables));
  }
  PS_RETURN_IF_ERROR(ReadSwitches(root, draft.workload.switches));
  const Node* tasks = root.Find("task");
  if (tasks == nullptr) return root.Error("there is no [[task]], so there is nothing to run");
  PS_RETURN_IF_ERROR(ReadTomlTasks(*tasks, draft));
  PS_RETURN_IF_ERROR(ReadUntil(root, draft));

  PS_RETURN_IF_ERROR(ReadObjects(root, "mutex", draft.mutexes, {"inherit", "kernel"}, ReadMutex));
  PS_RETURN_IF_ERROR(ReadObjects(root, "semaphore", draft.semaphores, {"initial"}, ReadSemaphore));
  PS_RETURN_IF_ERROR(ReadObjects(root, "barrier", draft.barriers, {"parties"}, ReadBarrier));
  PS_RETURN_IF_ERROR(ReadObjects(root, "pipe", draft.pipes, {"capacity", "socket"}, ReadPipe));
  PS_RETURN_IF_ERROR(SizeBarriers(draft));
  PS_RETURN_IF_ERROR(CheckForMistakes(draft.workload));
  WarnOfLookAlikes(draft.workload);
  return std::move(draft.workload);
}

}  // namespace

absl::StatusOr<Workload> ReadTomlWorkload(const Node& root) {
  if (IsMachineFile(root)) {
    return root.Error("this is a machine, not a workload; give it to --machine");
  }
  const std::vector<std::string> workload_keys{
      "duration", "until", "cpusched",  "hz",      "seed", "tunables", "machine",
      "task",     "mutex", "semaphore", "barrier", "pipe", "switch"};
  std::vector<std::string> keys = workload_keys;
  keys.insert(keys.end(), {"variant", "headline", "expect", "case", "figure"});
  PS_RETURN_IF_ERROR(root.CheckKeys(keys));

  PS_ASSIGN_OR_RETURN(Workload workload, ReadWithoutVariants(root));
  PS_ASSIGN_OR_RETURN(const std::vector<VariantDocument> variants,
                      ExpandVariants(root, workload_keys));
  for (const VariantDocument& variant : variants) {
    absl::StatusOr<Workload> varied = ReadWithoutVariants(variant.root);
    if (!varied.ok()) {
      return BadInput(varied.status().message(), " (in the variant ", Quoted(variant.name), ")");
    }
    varied->variant = variant.name;
    workload.variants.push_back(*std::move(varied));
  }
  PS_ASSIGN_OR_RETURN(workload.claims, ReadTomlClaims(root, workload));
  return workload;
}

}  // namespace plugsched
