#include "framework/input/toml_workload.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "framework/input/cgroup_values.h"
#include "framework/input/cgroup_warnings.h"
#include "framework/input/draft.h"
#include "framework/input/machine_reader.h"
#include "framework/input/toml_cgroups.h"
#include "framework/input/toml_claims.h"
#include "framework/input/toml_objects.h"
#include "framework/input/toml_params.h"
#include "framework/input/toml_task.h"
#include "framework/input/toml_variants.h"
#include "framework/input/workload_checks.h"
#include "framework/model/cgroup_rules.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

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
  PS_RETURN_IF_ERROR(root.GetParsed("warmup", workload.warmup, ParseDuration));
  PS_RETURN_IF_ERROR(root.GetParsed("realtime_limit", workload.realtime_limit, ParseRealtimeLimit));
  PS_RETURN_IF_ERROR(root.Get("deadline_hrtick", workload.deadline_hrtick));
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

// This also substitutes the parameters in `root`.
absl::StatusOr<Workload> ReadWithoutVariants(Node& root, const std::vector<Setting>& params,
                                             const std::shared_ptr<SharedByVariants>& shared) {
  WorkloadDraft draft(*root.file);
  draft.shared = shared;
  PS_ASSIGN_OR_RETURN(draft.workload.params, SubstituteParams(root, params));
  PS_RETURN_IF_ERROR(ReadRunSettings(root, draft.workload));
  draft.workload.machine_files = {draft.workload.machine.file};
  if (const Node* tunables = root.Find("tunables")) {
    PS_RETURN_IF_ERROR(ReadTunables(*tunables, "", draft.workload.tunables));
  }
  PS_RETURN_IF_ERROR(ReadSwitches(root, draft.workload.switches));
  const Node* tasks = root.Find("task");
  if (tasks == nullptr) return root.Error("there is no [[task]], so there is nothing to run");
  PS_RETURN_IF_ERROR(ReadTomlCgroups(root, draft.workload.cgroups));
  PS_RETURN_IF_ERROR(DeclareArrays(root, draft));
  PS_RETURN_IF_ERROR(ReadTomlTasks(*tasks, draft));
  PS_RETURN_IF_ERROR(ReadUntil(root, draft));
  PS_RETURN_IF_ERROR(ReadObjectsAndArrivals(root, draft));
  PS_RETURN_IF_ERROR(CheckForMistakes(draft.workload));
  PS_RETURN_IF_ERROR(CheckCgroupsAndLimits(draft.workload));
  WarnOfLookAlikes(draft.workload);
  return std::move(draft.workload);
}

void WarnOfCgroups(Workload& workload) {
  std::set<std::string> occupied;
  AddOccupiedCgroups(workload, occupied);
  for (const Workload& variant : workload.variants) AddOccupiedCgroups(variant, occupied);
  const auto warn = [&](Workload& target) {
    for (const std::string& warning : CgroupWarnings(target, occupied))
      target.warnings.push_back(warning);
  };
  warn(workload);
  std::ranges::for_each(workload.variants, warn);
}

// Tasks' response times are measured only in the runs whose claims need them.
void NoteResponseClaims(Workload& workload) {
  const Claims& claims = workload.claims;
  std::vector<const Formula*> formulas;
  if (claims.headline) formulas.push_back(&*claims.headline);
  for (const Expectation& expectation : claims.expectations)
    formulas.push_back(&expectation.formula);
  for (const Figure& figure : claims.figures) {
    for (const FigureRow& row : figure.rows) formulas.push_back(&row.formula);
  }
  for (const Formula* formula : formulas) {
    for (const Quantity& term : formula->terms) {
      workload.measure_task_responses |= workload.NeedsTaskResponses(term);
      for (Workload& variant : workload.variants)
        variant.measure_task_responses |= variant.NeedsTaskResponses(term);
    }
  }
}

}  // namespace

absl::StatusOr<Workload> ReadTomlWorkload(Node root, const std::vector<Setting>& params) {
  if (IsMachineFile(root)) {
    return root.Error("this is a machine, not a workload; give it to --machine");
  }
  const std::vector<std::string> workload_keys{
      "duration",       "until",  "cpusched", "hz",        "seed",    "tunables",
      "machine",        "task",   "mutex",    "semaphore", "barrier", "pipe",
      "switch",         "params", "arrivals", "warmup",    "cgroup",  "realtime_limit",
      "deadline_hrtick"};
  std::vector<std::string> keys = workload_keys;
  keys.insert(keys.end(), {"variant", "headline", "expect", "case", "figure"});
  PS_RETURN_IF_ERROR(root.CheckKeys(keys));

  // A variant may give a parameter another value, so the variants are made before any substitution.
  absl::StatusOr<std::vector<VariantDocument>> variants = ExpandVariants(root, workload_keys);
  const auto shared = std::make_shared<SharedByVariants>();
  PS_ASSIGN_OR_RETURN(Workload workload, ReadWithoutVariants(root, params, shared));
  PS_RETURN_IF_ERROR(variants.status());
  for (VariantDocument& variant : *variants) {
    absl::StatusOr<Workload> varied = ReadWithoutVariants(variant.root, params, shared);
    if (!varied.ok()) {
      return BadInput(varied.status().message(), " (in the variant ", Quoted(variant.name), ")");
    }
    varied->variant = variant.name;
    workload.variants.push_back(*std::move(varied));
  }
  PS_ASSIGN_OR_RETURN(workload.claims, ReadTomlClaims(root, workload));
  NoteResponseClaims(workload);
  WarnOfCgroups(workload);
  return workload;
}

}  // namespace plugsched
