// sched_ext schedulers: any object, any code within a scheduler, and any sidecar.
#include <fuzzer/FuzzedDataProvider.h>
#include <linux/bpf.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>

#include "absl/strings/match.h"
#include "framework/input/workload_reader.h"
#include "framework/scx/loader/scheduler_plugin.h"
#include "tests/fuzz/fuzz.h"

namespace plugsched {
namespace {

constexpr bpf::Limits kSmallLimits{
    .memory_bytes = 16 << 20, .steps = 3'000, .setup_steps = 100'000};

// Within a few milliseconds, this reaches every hook.
constexpr char kEventfulWorkload[] = R"(
  duration = "8ms"
  machine = { cpus = 4, cpus_per_core = 2, cpus_per_cache = 2, cpus_per_node = 2 }
  cgroup."/web/api".weight = 200
  [[task]]
  name = "hog"
  count = 3
  do = ["run 500us", "yield", "nice 5", "cpus 2-3", "run forever"]
  [[task]]
  name = "shell"
  cgroup = "/web/api"
  repeat = "forever"
  do = ["run 200us", "fork child", "fork child", "sleep 1ms", "cpus 1", "join", "cpus all"]
  [[task]]
  name = "child"
  count = 0
  do = ["exec", "run 300us", "cgroup /batch", "sleep 100us", "policy fifo 1", "run 100us"]
  [[task]]
  name = "control"
  policy = "fifo 2"
  do = ["sleep 1ms", "run 1ms", "cpus 0 for hog", "policy normal",
        "run 1ms", "sleep 1ms", "policy fifo 1 for hog", "policy batch for hog",
        "sleep 2ms", "kill hog"])";

// A scheduler may be ejected or may fault, but its host must keep the rules of the plugin ABI.
void RunScheduler(const Plugin& plugin, const std::string& input, bool thoroughly) {
  static const Workload kWorkload = *ParseWorkload(kEventfulWorkload, "eventful");
  const absl::Status status =
      thoroughly ? Exercise(kWorkload, plugin) : RunBriefly(kWorkload, plugin).status();
  if (!absl::IsAborted(status)) return RequireSoundRefusal(status);
  const std::string message(status.message());
  RequireSoundRefusal(absl::InvalidArgumentError(message));
  Require(absl::StrContains(message, " failed: ") || absl::StrContains(message, " would eject "),
          "the host broke a rule: " + message);
  for (const std::string scope : {"std::", "map::", "vector::"}) {
    // Messages quote names from the input, and the fuzzer learns to put these words there.
    if (absl::StrContains(input, scope)) continue;
    Require(!absl::StrContains(message, " failed: " + scope),
            "the standard library threw: " + message);
  }
}

// The object of programs/scripted.bpf.c.
scx::SchedulerSource ScriptedSource() {
  static const std::string kObject = [] {
    std::ifstream file(SCRIPTED_OBJECT);
    return std::string(std::istreambuf_iterator<char>(file), {});
  }();
  return {.file = "scripted", .object = kObject, .limits = kSmallLimits};
}

// Arbitrary arguments would fault at once, so most come from the scripted scheduler's table. Each
// letter is a row of that table:
//
//   a arena pages    b BTF types   c callbacks   f flags     g cgroups       i, j iterators
//   k CPU masks      l lengths     m maps        n numbers   o objects       p memory
//   q queues' ids    r roots       s storage     t tasks     u other maps    v kernel variables
//   w timers         x formats     z zeros
struct Signature {
  std::string_view part_of_name;
  std::string_view arguments;
  char result = 'n';
};

// The first that matches a function is used.
// clang-format off
constexpr Signature kSignatures[] = {
    {"set_slice", "il"}, {"set_vtime", "il"}, {"from_dsq", "itqf"}, {"move_to_local", "q"},
    {"dsq_move", "itqf"}, {"dispatch_vtime", "tqllf"}, {"insert_vtime", "tqllf"},
    {"scx_bpf_dispatch", "tqlf"}, {"dsq_insert", "tqlf"}, {"scx_dsq_new", "iqf"},
    {"scx_dsq_next", "i", 't'}, {"dsq", "qn"}, {"consume", "q"},
    {"select_cpu_dfl", "tnfp"}, {"select_cpu_and", "tnfkf"}, {"_cpu_node", "knf"},
    {"scx_bpf_pick", "kf"}, {"kick", "nf"}, {"scx_bpf_get", "n", 'k'}, {"cpu_rq", "n", 'p'},
    {"exit_bstr", "nxpl"}, {"_bstr", "xpl"}, {"printk", "xnpll"}, {"snprintf", "plxpl"},
    {"cpumask_create", "", 'k'}, {"cpumask_populate", "kpl"}, {"test_cpu", "nk"},
    {"set_cpu", "nk"}, {"_clear_cpu", "nk"}, {"cpumask", "kkk"},
    {"task_storage", "stzn", 'w'}, {"cgrp_storage", "sgzn", 'w'}, {"current_task", "", 't'},
    {"from_pid", "n", 't'}, {"task_cgroup", "t", 'g'}, {"task_", "tg"},
    {"cgroup_from_id", "n", 'g'}, {"cgroup_", "gn", 'g'},
    {"map_lookup", "mpn", 'w'}, {"map_update", "mppn"}, {"map_delete", "mp"}, {"bpf_map", "upn"},
    {"ringbuf", "unz", 'p'}, {"arena", "uannz", 'a'},
    {"timer_init", "wmn"}, {"timer_set", "wc"}, {"timer", "wlf"}, {"bpf_loop", "ncpz"},
    {"bits_new", "jkn"}, {"bpf_iter", "jnn"}, {"obj_new", "b", 'o'}, {"obj_drop", "o"},
    {"refcount", "o", 'o'}, {"push", "ro"}, {"rbtree_add", "roc"}, {"bpf_list", "r", 'o'},
    {"rbtree", "ro", 'o'}, {"kptr", "wk", 'k'}, {"cpu_ptr", "vn", 'p'},
    {"probe_read", "plt"}, {"strncmp", "plx"}, {"comm", "pl"}, {"", "nnnnn"}};
// clang-format on

// Translates a fuzzer's input into the body of the function Script.
class ScriptWriter {
 public:
  ScriptWriter(FuzzedDataProvider& input, const bpf::Object& object)
      : input_(input), functions_(object.kernel_functions) {
    Add(BPF_ALU64 | BPF_MOV | BPF_X, kCaller, 1);
    Add(BPF_ALU64 | BPF_MOV | BPF_X, kTable, 2);
    while (input.remaining_bytes() > 0 && code_.size() < kMaxLength) AddStatement();
    Add(BPF_ALU64 | BPF_MOV | BPF_X, 0, kResult);
    Add(BPF_JMP | BPF_EXIT, 0, 0);
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(code_.data()), code_.size() * sizeof(bpf_insn)};
  }

 private:
  static constexpr uint8_t kCaller = 6, kTable = 7, kResult = 8;  // registers
  static constexpr int kRows = 26, kColumns = 8, kCallers = 32;
  // These may call the most kfuncs: select_cpu, enqueue, dispatch, cpu_release and a timer.
  static constexpr std::array kBusyCallers{0, 1, 3, 14, 30};
  static constexpr size_t kMaxLength = 400;

  uint8_t Byte() { return input_.ConsumeIntegral<uint8_t>(); }

  static int CellAt(int row, int column) { return (row * kColumns + column % kColumns) * 8; }

  void Add(int opcode, int dst, int src, int offset = 0, int32_t imm = 0) {
    code_.push_back({static_cast<uint8_t>(opcode), static_cast<uint8_t>(dst & 15),
                     static_cast<uint8_t>(src & 15), static_cast<int16_t>(offset), imm});
  }

  // A statement is skipped unless the hook that was last chosen is the one that runs.
  void AddStatement() {
    const uint8_t choice = Byte();
    if (choice < 48) {
      caller_ = choice < 24 ? kBusyCallers[choice % kBusyCallers.size()] : Byte() % kCallers;
      return;
    }
    const size_t guard = code_.size();
    Add(BPF_JMP | BPF_JNE, kCaller, 0, 0, caller_);
    if (choice < 56) {
      Add(BPF_ALU64 | BPF_MOV, kResult, 0, 0, 1);
    } else if (choice < 80) {
      AddAnyInstruction();
    } else {
      AddCall(choice < 160 ? "" : choice < 208 ? "scx_" : "scx_bpf_dsq_");
    }
    code_[guard].off = static_cast<int16_t>(code_.size() - guard - 1);
  }

  void AddAnyInstruction() {
    const auto [opcode, dst, src] = std::array{Byte(), Byte(), Byte()};
    const auto offset = input_.ConsumeIntegral<int8_t>();
    Add(opcode, dst % 11, src % 11, offset / 4, input_.ConsumeIntegral<int32_t>());
  }

  void AddCall(std::string_view prefix) {
    std::vector<int32_t> candidates;
    for (int32_t number = 0; number < std::ssize(functions_); ++number) {
      if (functions_[number].name.starts_with(prefix)) candidates.push_back(number);
    }
    const int32_t number = candidates[Byte() % candidates.size()];
    const bpf::KernelFunction& function = functions_[number];
    const Signature& signature = *std::ranges::find_if(kSignatures, [&](const Signature& some) {
      return function.name.find(some.part_of_name) != std::string_view::npos;
    });
    for (int index = 0; index < function.parameters; ++index) {
      const uint8_t choice = Byte();
      const char kind = index < std::ssize(signature.arguments) ? signature.arguments[index] : 'z';
      const int row = choice < 240 ? kind - 'a' : Byte() % kRows;
      Add(BPF_LDX | BPF_MEM | BPF_DW, index + 1, kTable, CellAt(row, choice));
    }
    Add(BPF_JMP | BPF_CALL, 0, 0, 0, number);
    Add(BPF_JMP | BPF_JSLE, 0, 0, 1, signature.result == 'n' ? -1 : 0);
    Add(BPF_STX | BPF_MEM | BPF_DW, kTable, 0, CellAt(signature.result - 'a', 4 + Byte() % 4));
  }

  FuzzedDataProvider& input_;
  const std::vector<bpf::KernelFunction>& functions_;
  std::vector<bpf_insn> code_;
  int caller_ = static_cast<int>(scx::Hook::kDispatch);
};

// Makes Script jump to this code, in which a helper's number is an index in the kernel's functions.
void ReplaceScript(std::string_view bytes, bpf::Object& object) {
  const auto start = static_cast<int32_t>(object.code.size());
  bpf::Decode(bytes, object.code);
  for (bpf::Instruction& instruction : std::span(object.code).subspan(start)) {
    if (instruction.op != bpf::Op::kCallHelper) continue;
    const uint64_t number = static_cast<uint64_t>(instruction.imm) % object.kernel_functions.size();
    instruction = {.op = bpf::Op::kCallKernel, .offset = static_cast<int32_t>(number)};
  }
  for (const auto& [entry, name] : object.functions) {
    if (name == "Script") object.code[entry] = {.op = bpf::Op::kJump, .offset = start};
  }
}

}  // namespace

void FuzzBpfObject(const std::string& bytes) {
  const absl::StatusOr<Plugin> plugin =
      scx::PluginFrom({.file = "object", .object = bytes, .limits = kSmallLimits});
  RequireSoundRefusal(plugin.status());
  if (plugin.ok()) RunScheduler(*plugin, bytes, false);
}

void FuzzBpfCode(const std::string& bytes) {
  // To save time, the scheduler is loaded once, and changed between runs.
  static const Plugin kPlugin = *scx::PluginFrom(ScriptedSource());
  auto& scheduler = *static_cast<scx::LoadedScheduler*>(const_cast<void*>(kPlugin.table().context));
  static const scx::LinkedObject kOriginal = scheduler.later;
  auto& [object, ops] = scheduler.later;
  object.code = kOriginal.object.code;
  ops = kOriginal.ops;

  FuzzedDataProvider input(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  const auto options = input.ConsumeIntegral<uint8_t>();
  scheduler.sidecar.steps = {{.flags = options & (scx::kOpsEnqLast | scx::kOpsIdlePerNode)}};
  for (const auto& [bit, hook] : {std::pair(1, scx::Hook::kSelectCpu), {4, scx::Hook::kYield}}) {
    if ((options & bit) != 0) ops.hooks[static_cast<size_t>(hook)] = nullptr;
  }
  if ((options & 24) != 24) scheduler.sidecar.steps.front().flags |= scx::kOpsKeepBuiltInIdle;
  ReplaceScript(ScriptWriter(input, object).bytes(), object);
  // The reports take ten times as long as a run, so few inputs get them.
  RunScheduler(kPlugin, bytes, std::hash<std::string>()(bytes) % 64 == 0);
}

void FuzzSidecar(const std::string& bytes) {
  const absl::StatusOr<scx::Sidecar> sidecar = scx::ParseSidecar(bytes, "sidecar");
  RequireSoundRefusal(sidecar.status());
  if (!sidecar.ok()) return;
  // A shipped sidecar is used as far as it fits, so more of a changed one is run.
  scx::SchedulerSource source = ScriptedSource();
  source.shipped_sidecar = [&](const std::string& /*name*/) { return std::optional(*sidecar); };
  const absl::StatusOr<Plugin> plugin = scx::PluginFrom(source);
  RequireSoundRefusal(plugin.status());
  if (plugin.ok()) RunScheduler(*plugin, bytes, false);
}

}  // namespace plugsched
