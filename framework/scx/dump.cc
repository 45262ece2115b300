// Describes the dispatch queues and the scheduler's counters, for the plugin ABI's `dump`. The
// scheduler's own ops.dump cannot serve here, because it may write to memory.
#include "framework/model/text.h"
#include "framework/scx/core.h"

namespace plugsched::scx {
namespace {

constexpr size_t kMaxTasksShown = 20;  // of each queue

void AppendQueue(const DispatchQueue& queue, std::string& text) {
  if (queue.empty()) return;
  absl::StrAppend(&text, queue.Name(), ": ", Counted(queue.size(), "task"), "\n");
  size_t shown = 0;
  for (const Task* task = queue.front(); task != nullptr; task = task->links.next) {
    if (++shown > kMaxTasksShown) break;
    absl::StrAppend(
        &text, "  ", task->Name(), ", with ", SliceText(task->scx().slice),
        queue.is_by_vtime() ? absl::StrCat(", at virtual time ", task->links.place.key) : "", "\n");
  }
}

void AppendCounters(const bpf::Vm& vm, std::string& text) {
  const bpf::Object& object = vm.object();
  for (const bpf::Variable& variable : object.variables) {
    const bpf::Type& type = object.btf.Resolve(variable.type);
    if (!type.IsScalar() || vm.memory().TryWrite(variable.address, type.size) == nullptr) continue;
    const int64_t value = type.ValueOf(vm.memory().LoadInteger(variable.address, type.size));
    if (value == 0) continue;
    absl::StrAppend(
        &text, Printable(variable.name), " = ",
        type.is_signed ? absl::StrCat(value) : absl::StrCat(static_cast<uint64_t>(value)), "\n");
  }
}

}  // namespace

std::string Core::Dump() const {
  std::string text;
  for (const CpuState& cpu : cpus_) {
    if (const Task* task = cpu.running())
      absl::StrAppend(&text, "CPU ", cpu.id, " runs ", task->Name(), ", with ",
                      SliceText(task->scx().slice), "\n");
    AppendQueue(cpu.local, text);
  }
  for (const DispatchQueue& queue : global_queues_) AppendQueue(queue, text);
  for (const auto& [id, queue] : user_queues_) AppendQueue(queue, text);
  for (const auto& [pid, task] : tasks_.by_pid()) {
    if (task->is_in_custody)
      absl::StrAppend(&text, task->Name(), " is in the scheduler's custody\n");
  }
  if (text.empty()) text = "no task is runnable\n";
  AppendCounters(vm_, text);
  return text;
}

}  // namespace plugsched::scx
