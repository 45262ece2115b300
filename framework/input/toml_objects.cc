#include "framework/input/toml_objects.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "framework/input/index_parser.h"
#include "framework/input/length_parser.h"
#include "framework/input/values.h"
#include "framework/model/barrier_size.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

constexpr int64_t kLargestCount = 1'000'000'000;
constexpr int64_t kMaxObjectsInArrays = 250'000;  // in a file, with all its variants

template <class Object>
absl::Status DeclareArraysOf(const Node* tables, Names<Object>& names, WorkloadDraft& draft) {
  if (tables == nullptr) return absl::OkStatus();
  for (const Node& table : tables->children) {
    int count = 0;
    PS_RETURN_IF_ERROR(table.Get("count", count, 1, kMaxObjectsInArrays));
    if (count == 0) continue;
    draft.shared->objects_in_arrays += count;
    if (draft.shared->objects_in_arrays > kMaxObjectsInArrays)
      return table.Error("the arrays pass the limit of ", kMaxObjectsInArrays, " objects");
    names.AddArray(table.key, count);
  }
  return absl::OkStatus();
}

bool IsUsedArray(const std::string& name, const Workload& workload) {
  return std::ranges::count(workload.indexes, name, &ObjectIndex::array) > 0;
}

// Reads the tables [kind.NAME], each of which adjusts an object that the steps use.
template <class Object, class Reader>
absl::Status ReadObjects(const Node& root, const Workload& workload, const std::string& kind,
                         Names<Object>& names, const std::vector<std::string>& keys, Reader read) {
  const Node* tables = root.Find(kind);
  if (tables == nullptr) return absl::OkStatus();
  if (!tables->Is(Node::Type::kTable)) return tables->Expected("written as [" + kind + ".NAME]");
  for (const Node& table : tables->children) {
    PS_RETURN_IF_ERROR(table.CheckKeys(keys));
    if (names.FindArray(table.key) != nullptr) {
      if (!table.inherited && !IsUsedArray(table.key, workload))
        return table.Error("no step uses the array ", Quoted(table.key));
    } else if (names.Find(table.key) == kNoObject && !table.inherited) {
      return table.Error("no step uses this: ", Unknown(kind, table.key, names.All()));
    }
    for (Object& object : names.Named(table.key)) PS_RETURN_IF_ERROR(read(table, object));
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
  if (table.Find("count") != nullptr && table.Find("parties") == nullptr)
    return table.Error("an array of barriers needs the size of each, as in parties = 4");
  return table.Get("parties", barrier.parties, 1, kMaxLiveTasks);
}

absl::Status ReadPipe(const Node& table, Pipe& pipe) {
  if (pipe.capacity == Pipe::kUnlimited && table.Find("capacity") != nullptr)
    return table.Find("capacity")->Error("requests arrive in this pipe, so it has no limit");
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

absl::Status ReadArrivals(const Node& table, WorkloadDraft& draft) {
  PS_RETURN_IF_ERROR(table.CheckKeys({"name", "every", "into"}));
  std::string name;
  std::string into;
  PS_RETURN_IF_ERROR(table.Get("name", name));
  PS_RETURN_IF_ERROR(table.Get("into", into));
  if (Words(name).empty() || Words(into).empty() || table.Find("every") == nullptr) {
    return table.Error(
        R"(arrivals need three keys, such as name = "web", every = "exp 1ms" and into = "requests")");
  }
  Arrivals arrivals{.request = draft.requests.FindOrAdd(absl::StrJoin(Words(name), " ")),
                    .line = table.line};
  PS_RETURN_IF_ERROR(table.GetParsed(
      "every", arrivals.every, [&](const std::string& text) { return ParseLength(text, draft); }));
  if (arrivals.every.high == Duration(0))
    return table.Find("every")->Error("the time between arrivals must be above 0");
  Step write;
  PS_RETURN_IF_ERROR(At(table.Find("into")->origin(),
                        ReadObject(absl::StrJoin(Words(into), ""), draft.pipes, draft, write)));
  arrivals.pipe = write.object;
  arrivals.index = write.index;
  draft.workload.arrivals.push_back(arrivals);
  const int count = write.index == kNoObject ? 1 : draft.workload.indexes[write.index].count;
  for (Pipe& pipe : std::span(draft.workload.pipes).subspan(write.object, count))
    pipe.capacity = Pipe::kUnlimited;
  return absl::OkStatus();
}

}  // namespace

absl::Status DeclareArrays(const Node& root, WorkloadDraft& draft) {
  PS_RETURN_IF_ERROR(DeclareArraysOf(root.Find("mutex"), draft.mutexes, draft));
  PS_RETURN_IF_ERROR(DeclareArraysOf(root.Find("semaphore"), draft.semaphores, draft));
  PS_RETURN_IF_ERROR(DeclareArraysOf(root.Find("barrier"), draft.barriers, draft));
  return DeclareArraysOf(root.Find("pipe"), draft.pipes, draft);
}

absl::Status ReadObjectsAndArrivals(const Node& root, WorkloadDraft& draft) {
  PS_ASSIGN_OR_RETURN(const std::span<const Node> tables, root.Tables("arrivals"));
  for (const Node& table : tables) PS_RETURN_IF_ERROR(ReadArrivals(table, draft));
  const Workload& workload = draft.workload;
  PS_RETURN_IF_ERROR(ReadObjects(root, workload, "mutex", draft.mutexes,
                                 {"inherit", "kernel", "count"}, ReadMutex));
  PS_RETURN_IF_ERROR(ReadObjects(root, workload, "semaphore", draft.semaphores,
                                 {"initial", "count"}, ReadSemaphore));
  PS_RETURN_IF_ERROR(
      ReadObjects(root, workload, "barrier", draft.barriers, {"parties", "count"}, ReadBarrier));
  PS_RETURN_IF_ERROR(
      ReadObjects(root, workload, "pipe", draft.pipes, {"capacity", "socket", "count"}, ReadPipe));
  return SizeBarriers(draft);
}

}  // namespace plugsched
