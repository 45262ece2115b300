#include "framework/input/machine_reader.h"

#include <charconv>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "framework/input/shipped.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"

namespace plugsched {
namespace {

constexpr double kMinSpeed = 0.01;
constexpr double kMaxSpeed = 100;

absl::StatusOr<int64_t> ReadSpeedUpTo(const Node& node, double greatest) {
  PS_ASSIGN_OR_RETURN(const double speed, node.Number(kMinSpeed, greatest));
  return std::llround(speed * kUnitSpeed);
}

absl::StatusOr<int64_t> ReadSpeed(const Node& node) { return ReadSpeedUpTo(node, kMaxSpeed); }

absl::Status ReadSpeeds(const Node& table, Machine& machine) {
  PS_RETURN_IF_ERROR(table.GetWith("smt_speed", machine.smt_speed,
                                   [](const Node& node) { return ReadSpeedUpTo(node, 1); }));
  const Node* speeds = table.Find("speed");
  if (speeds == nullptr || !speeds->Is(Node::Type::kList)) {
    return table.GetWith("speed", machine.speeds.front(), ReadSpeed);
  }
  if (std::ssize(speeds->children) != machine.cpus) {
    return speeds->Error("there are ", Counted(std::ssize(speeds->children), "speed"), " for ",
                         Counted(machine.cpus, "CPU"), "; give one for each, or a single number");
  }
  machine.speeds.clear();
  for (const Node& speed : speeds->children) {
    PS_ASSIGN_OR_RETURN(machine.speeds.emplace_back(), ReadSpeed(speed));
  }
  return absl::OkStatus();
}

absl::Status ReadTopology(const Node& table, Machine& machine) {
  PS_RETURN_IF_ERROR(table.Get("cpus", machine.cpus, 1, kMaxCpus));
  const Node* inner = nullptr;
  int inner_size = 1;
  for (const auto& [key, size] : {std::pair{"cpus_per_core", &machine.cpus_per_core},
                                  std::pair{"cpus_per_cache", &machine.cpus_per_cache},
                                  std::pair{"cpus_per_node", &machine.cpus_per_node}}) {
    const Node* level = table.Find(key);
    if (level == nullptr) continue;
    PS_RETURN_IF_ERROR(table.Get(key, *size, 1, kMaxCpus));
    if (inner != nullptr && *size % inner_size != 0) {
      return level->Error(key, " must be a multiple of ", inner->key, ", which is ", inner_size);
    }
    inner = level;
    inner_size = *size;
  }
  return absl::OkStatus();
}

// Each refill cost defaults to the cost of the level below it.
absl::Status ReadCosts(const Node& table, Machine& machine) {
  PS_RETURN_IF_ERROR(table.GetParsed("switch_cost", machine.switch_cost, ParseDuration));
  PS_RETURN_IF_ERROR(table.GetParsed("idle_exit", machine.idle_exit, ParseDuration));
  PS_RETURN_IF_ERROR(table.GetParsed("core_refill", machine.core_refill, ParseDuration));
  machine.cache_refill = machine.core_refill;
  PS_RETURN_IF_ERROR(table.GetParsed("cache_refill", machine.cache_refill, ParseDuration));
  machine.node_refill = machine.cache_refill;
  PS_RETURN_IF_ERROR(table.GetParsed("node_refill", machine.node_refill, ParseDuration));
  return table.GetParsed("cache_lifetime", machine.cache_lifetime, ParseDuration);
}

}  // namespace

absl::Status ReadDevices(const Node& devices, Machine& machine) {
  constexpr int kMaxQueueDepth = 1'000'000;
  PS_RETURN_IF_ERROR(devices.CheckIsTable());
  std::erase_if(machine.devices,
                [&](const Device& device) { return devices.Find(device.name) != nullptr; });
  for (const Node& table : devices.children) {
    PS_RETURN_IF_ERROR(table.CheckKeys({"depth", "speed"}));
    Device& device = machine.devices.emplace_back(Device{.name = table.key});
    PS_RETURN_IF_ERROR(table.Get("depth", device.depth, 1, kMaxQueueDepth));
    PS_RETURN_IF_ERROR(table.GetWith("speed", device.speed, ReadSpeed));
  }
  return absl::OkStatus();
}

absl::StatusOr<Machine> ReadMachine(const Node& table) {
  PS_RETURN_IF_ERROR(
      table.CheckKeys({"cpus", "cpus_per_core", "cpus_per_cache", "cpus_per_node", "speed",
                       "smt_speed", "switch_cost", "idle_exit", "core_refill", "cache_refill",
                       "node_refill", "cache_lifetime", "device"}));
  Machine machine{.file = *table.file};
  PS_RETURN_IF_ERROR(ReadTopology(table, machine));
  PS_RETURN_IF_ERROR(ReadSpeeds(table, machine));
  PS_RETURN_IF_ERROR(ReadCosts(table, machine));
  if (const Node* devices = table.Find("device"))
    PS_RETURN_IF_ERROR(ReadDevices(*devices, machine));
  return machine;
}

bool IsMachineFile(const Node& root) {
  const bool only_machine = root.children.size() == 1 && root.Find("machine") != nullptr;
  return only_machine || (root.Find("task") == nullptr && root.Find("cpus") != nullptr);
}

absl::StatusOr<Machine> ReadMachineFile(const std::string& name) {
  PS_ASSIGN_OR_RETURN(const std::string path, FindFile(name));
  PS_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  PS_ASSIGN_OR_RETURN(const Node root, ParseToml(text, path));
  if (root.children.empty()) return root.Error("it describes no machine; start with cpus = 4");
  if (const Node* tasks = root.Find("task"))
    return tasks->Error("this is a workload, not a machine");
  const Node* table = root.Find("machine");
  if (table != nullptr) PS_RETURN_IF_ERROR(root.CheckKeys({"machine"}));
  return ReadMachine(table != nullptr ? *table : root);
}

absl::StatusOr<Machine> ReadMachineFileWithoutQuoting(const std::string& name) {
  PS_ASSIGN_OR_RETURN(const std::string path, FindFile(name));
  absl::StatusOr<Machine> machine = ReadMachineFile(path);
  if (machine.ok()) return machine;
  // The error begins "PATH: " or "PATH:LINE: ". An error from the system has none of the content.
  const absl::string_view error =
      absl::StripPrefix(machine.status().message(), Printable(path) + ":");
  if (absl::StartsWith(error, " cannot read it: ")) return machine;
  Origin origin{path};
  std::from_chars(error.data(), error.data() + error.size(), origin.line);
  return At(
      origin,
      BadInput("this is not a valid machine. A file that a workload names may be private, so it is "
               "not quoted; to see the mistake, use: plugsched run desktop --machine FILE"));
}

}  // namespace plugsched
