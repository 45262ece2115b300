// A dispatch queue keeps one order, whether it is short and only a list or long and indexed.
#include "framework/scx/dispatch_queue.h"

#include <deque>
#include <numeric>

#include "framework/scx/task.h"
#include "tests/support/testing.h"

namespace plugsched::scx {
namespace {

struct QueueOfNumbers {
  Task& Insert(uint64_t number, uint64_t flags) {
    Task& task = tasks.emplace_back();
    task.fields = &fields.emplace_back();
    task.scx().dsq_vtime = number;
    queue.Insert(task, flags);
    return task;
  }

  std::vector<uint64_t> Forwards() {
    std::vector<uint64_t> numbers;
    for (Task* task = queue.front(); task != nullptr; task = queue.FirstAfter(task->links.place))
      numbers.push_back(task->scx().dsq_vtime);
    return numbers;
  }

  std::vector<uint64_t> Drain() {
    std::vector<uint64_t> numbers;
    while (Task* task = queue.front()) {
      numbers.push_back(task->scx().dsq_vtime);
      queue.Remove(*task);
    }
    return numbers;
  }

  std::deque<TaskStruct> fields;
  std::deque<Task> tasks;
  DispatchQueue queue{1};
};

std::vector<uint64_t> NumbersBelow(uint64_t count) {
  std::vector<uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST_CASE("a queue of any length sorts by virtual time") {
  QueueOfNumbers numbers;
  // Each count is a prime, so the multiples of 7 leave every remainder once.
  for (const uint64_t count : {5, 101, 3, 13, 53}) {
    for (uint64_t i = 0; i < count; ++i) numbers.Insert(i * 7 % count, kEnqByVtime);
    CHECK(numbers.queue.size() == count);
    CHECK(numbers.Forwards() == NumbersBelow(count));
    CHECK(numbers.Drain() == NumbersBelow(count));
  }
}

TEST_CASE("a FIFO queue takes tasks at both ends, before and after a search has indexed it") {
  QueueOfNumbers numbers;
  for (uint64_t i = 0; i < 30; ++i) {
    numbers.Insert(30 + i, 0);
    numbers.Insert(29 - i, kEnqHead);
    CHECK(numbers.Forwards().size() == 2 * i + 2);
  }
  CHECK(numbers.Drain() == NumbersBelow(60));
}

TEST_CASE("the place of a task that has left still lies between its neighbours") {
  for (const uint64_t count : {3, 99}) {
    QueueOfNumbers numbers;
    for (uint64_t i = 0; i < count; ++i) numbers.Insert(0, kEnqByVtime);
    Task& middle = numbers.tasks[count / 2];
    numbers.queue.Remove(middle);
    CHECK(numbers.queue.LastBefore(middle.links.place) == &numbers.tasks[count / 2 - 1]);
    CHECK(numbers.queue.FirstAfter(middle.links.place) == &numbers.tasks[count / 2 + 1]);
    CHECK(numbers.queue.LastBefore(numbers.tasks.front().links.place) == nullptr);
  }
}

}  // namespace
}  // namespace plugsched::scx
