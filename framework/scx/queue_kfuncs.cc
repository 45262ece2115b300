// The kfuncs that work on dispatch queues.
#include <cerrno>

#include "framework/bpf/function.h"
#include "framework/scx/core.h"
#include "framework/scx/interface.h"

namespace plugsched::scx {
namespace {

void CheckEnqueueFlags(uint64_t flags) {
  if ((flags & kEnqInternal) != 0) Eject("it gave the invalid enqueue flags 0x", absl::Hex(flags));
}

// The slice and the virtual time are set at once, though the insertion itself comes later.
void PrepareInsertion(Core& core, Task& task, uint64_t slice, uint64_t flags) {
  core.Require(kInSelectCpu | kInEnqueue | kInDispatch, "insert a task into a dispatch queue");
  CheckEnqueueFlags(flags);
  task.scx().slice = slice != 0 ? slice : std::max<uint64_t>(task.scx().slice, 1);
}

void DsqInsert(Core& core, Task& task, uint64_t id, uint64_t slice, uint64_t flags) {
  PrepareInsertion(core, task, slice, flags);
  core.RequestInsertion(task, id, flags);
}

void DsqInsertVtime(Core& core, Task& task, uint64_t id, uint64_t slice, uint64_t vtime,
                    uint64_t flags) {
  PrepareInsertion(core, task, slice, flags);
  task.scx().dsq_vtime = vtime;
  core.RequestInsertion(task, id, flags | kEnqByVtime);
}

size_t DispatchSlots(Core& core) {
  core.Require(kInDispatch, "call scx_bpf_dispatch_nr_slots");
  return core.FreeInsertionSlots();
}

void DispatchCancel(Core& core) {
  core.Require(kInDispatch, "call scx_bpf_dispatch_cancel");
  core.CancelInsertion();
}

bool MoveToLocal(Core& core, uint64_t id) {
  core.Require(kInDispatch, "consume a dispatch queue");
  return core.Consume(id);
}

uint32_t ReenqueueLocal(Core& core) {
  core.Require(kInCpuRelease, "call scx_bpf_reenqueue_local");
  return core.ReenqueueLocal();
}

int32_t CreateDsq(Core& core, uint64_t id, int32_t node) {
  core.Require(kInSleepableCode, "create a dispatch queue");
  return core.CreateQueue(id, node);
}

void DestroyDsq(Core& core, uint64_t id) { core.DestroyQueue(id); }

int64_t DsqLength(Core& core, uint64_t id) {
  if (id == kDsqLocal) return core.here().local.size();
  if ((id & kDsqLocalOn) == kDsqLocalOn)
    return core.CheckedCpu(static_cast<int32_t>(id)).local.size();
  const DispatchQueue* queue = core.FindUserQueue(id);
  return queue != nullptr ? queue->size() : -ENOENT;
}

// A `struct bpf_iter_scx_dsq`. It holds a place rather than a task, so it survives removals.
struct DsqIterator {
  uint64_t id = kDsqInvalid;
  uint64_t last_insertion : 60 = 0;  // the tasks that are inserted later are skipped
  uint64_t is_backwards : 1 = 0;
  uint64_t has_begun : 1 = 0;
  uint64_t has_slice : 1 = 0;
  uint64_t has_vtime : 1 = 0;
  DispatchQueue::Place place;
  uint64_t slice = 0;  // these two are for the next move
  uint64_t vtime = 0;
};
static_assert(sizeof(DsqIterator) == 6 * sizeof(uint64_t));

int32_t IteratorNew(Core& core, Address iterator, uint64_t id, uint64_t flags) {
  const bool are_flags_valid = (flags & ~kDsqIterateBackwards) == 0;
  const DispatchQueue* queue = are_flags_valid ? core.FindUserQueue(id) : nullptr;
  if (queue == nullptr) {
    core.vm().memory().Store(iterator, DsqIterator{});
    return are_flags_valid ? -ENOENT : -EINVAL;
  }
  core.vm().memory().Store(iterator,
                           DsqIterator{.id = id,
                                       .last_insertion = queue->insertions() & (UINT64_MAX >> 4),
                                       .is_backwards = flags != 0 ? 1U : 0U});
  return 0;
}

// Moves the iterator to the next place that has a task, and returns that task or null.
Task* Advance(DsqIterator& state, DispatchQueue& queue) {
  Task* task = nullptr;
  if (state.is_backwards != 0) {
    task = state.has_begun != 0 ? queue.LastBefore(state.place) : queue.back();
  } else {
    task = state.has_begun != 0 ? queue.FirstAfter(state.place) : queue.front();
  }
  if (task == nullptr) return nullptr;
  state.has_begun = 1;
  state.place = task->links.place;
  return task;
}

[[gnu::noinline]] Task* NextInQueue(Core& core, Address iterator, DispatchQueue& queue) {
  auto state = core.vm().memory().Load<DsqIterator>(iterator);
  Task* task = Advance(state, queue);
  while (task != nullptr && state.place.serial > state.last_insertion) {
    core.vm().CountSteps(1);
    task = Advance(state, queue);
  }
  core.vm().memory().Store(iterator, state);
  return task;
}

// Some schedulers look into every CPU's queue for each pick, and most of those queues are empty.
Task* IteratorNext(Core& core, Address iterator) {
  const bpf::Memory& memory = core.vm().memory();
  DispatchQueue* queue = core.FindUserQueue(memory.Load<DsqIterator>(iterator).id);
  if (queue == nullptr) return nullptr;
  if (queue->empty() && memory.CanWrite(iterator, sizeof(DsqIterator))) return nullptr;
  return NextInQueue(core, iterator, *queue);
}

void SetSliceOfMove(Core& core, Address iterator, uint64_t slice) {
  auto state = core.vm().memory().Load<DsqIterator>(iterator);
  state.has_slice = 1;
  state.slice = slice;
  core.vm().memory().Store(iterator, state);
}

void SetVtimeOfMove(Core& core, Address iterator, uint64_t vtime) {
  auto state = core.vm().memory().Load<DsqIterator>(iterator);
  state.has_vtime = 1;
  state.vtime = vtime;
  core.vm().memory().Store(iterator, state);
}

template <uint64_t kOrder>
bool DsqMove(Core& core, Address iterator, Task& task, uint64_t id, uint64_t flags) {
  core.Require(kInDispatch | kInUnlockedCode | kInSleepableCode,
               "move a task between dispatch queues");
  CheckEnqueueFlags(flags);
  auto state = core.vm().memory().Load<DsqIterator>(iterator);
  const bool is_there = task.queue != nullptr && task.queue == core.FindUserQueue(state.id) &&
                        task.links.place.serial <= state.last_insertion;
  if (is_there) {
    if (state.has_slice != 0) task.scx().slice = state.slice;
    if (state.has_vtime != 0) task.scx().dsq_vtime = state.vtime;
    core.MoveQueuedTask(task, id, flags | kOrder);
  }
  state.has_slice = state.has_vtime = 0;
  core.vm().memory().Store(iterator, state);
  return is_there;
}

}  // namespace

std::vector<bpf::KernelFunction> QueueKfuncs(KernelVersion version) {
  using bpf::Bind;
  std::vector<bpf::KernelFunction> functions{Bind<CreateDsq>("scx_bpf_create_dsq"),
                                             Bind<DestroyDsq>("scx_bpf_destroy_dsq"),
                                             Bind<DsqLength>("scx_bpf_dsq_nr_queued"),
                                             Bind<DispatchSlots>("scx_bpf_dispatch_nr_slots"),
                                             Bind<DispatchCancel>("scx_bpf_dispatch_cancel"),
                                             Bind<ReenqueueLocal>("scx_bpf_reenqueue_local"),
                                             Bind<IteratorNew>("bpf_iter_scx_dsq_new"),
                                             Bind<IteratorNext>("bpf_iter_scx_dsq_next"),
                                             bpf::WithoutEffect("bpf_iter_scx_dsq_destroy", 1)};
  const auto add_renamed = [&](bpf::KernelFunction function, std::string_view later_name) {
    functions.push_back(function);
    function.name = later_name;
    if (version == KernelVersion::kLater) functions.push_back(function);
  };
  add_renamed(Bind<DsqInsert>("scx_bpf_dispatch"), "scx_bpf_dsq_insert");
  add_renamed(Bind<DsqInsertVtime>("scx_bpf_dispatch_vtime"), "scx_bpf_dsq_insert_vtime");
  add_renamed(Bind<MoveToLocal>("scx_bpf_consume"), "scx_bpf_dsq_move_to_local");
  add_renamed(Bind<DsqMove<0>>("scx_bpf_dispatch_from_dsq"), "scx_bpf_dsq_move");
  add_renamed(Bind<DsqMove<kEnqByVtime>>("scx_bpf_dispatch_vtime_from_dsq"),
              "scx_bpf_dsq_move_vtime");
  add_renamed(Bind<SetSliceOfMove>("scx_bpf_dispatch_from_dsq_set_slice"),
              "scx_bpf_dsq_move_set_slice");
  add_renamed(Bind<SetVtimeOfMove>("scx_bpf_dispatch_from_dsq_set_vtime"),
              "scx_bpf_dsq_move_set_vtime");
  return functions;
}

}  // namespace plugsched::scx
