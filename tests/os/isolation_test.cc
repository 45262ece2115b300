#include "framework/os/isolation.h"

#include <unistd.h>

#include <new>

#include "tests/support/testing.h"

namespace plugsched {
namespace {

TEST_CASE("a child's text and its error both reach the parent, in the order of the jobs") {
  const std::string large = std::string(1 << 20, 'x') + '\0';
  const auto work = [&](size_t job) -> Reply {
    if (job == 1) return absl::InvalidArgumentError("refused");
    if (job == 2) _exit(0);
    if (job == 3) throw std::bad_alloc();
    return job == 0 ? large : "";
  };
  const std::vector<Reply> replies = Ok(RunIsolated(5, work, {.processes = 3}));
  CHECK(replies[0].value_or("") == large);
  CHECK(replies[1].status() == absl::InvalidArgumentError("refused"));
  CHECK_FALSE(ChildFailureOf(replies[1].status()));
  CHECK(replies[2].status().message() == "the run called exit(0)");
  CHECK(ChildFailureOf(replies[2].status()));
  CHECK(absl::IsResourceExhausted(replies[3].status()));
  CHECK(replies[4].value_or("?") == "");
}

TEST_CASE("outside a hook, a job has a timeout of its own") {
  const auto work = [](size_t /*job*/) -> Reply {
    pause();
    return "";
  };
  const Reply reply = Ok(RunIsolated(1, work,
                                     {.timeout = std::chrono::milliseconds(20),
                                      .timeout_outside_hooks = std::chrono::milliseconds(200)}))
                          .front();
  CHECK(reply.status().message() == "the run hung: no progress for 200ms");
}

TEST_CASE("an unwanted job is skipped, and no job starts after the receiver's error") {
  for (const bool in_process : {false, true}) {
    std::string received;
    const absl::Status status = StreamIsolated(
        9, [](size_t job) -> Reply { return std::to_string(job); }, {.in_process = in_process},
        [&](size_t job, const Reply& reply) {
          received += reply.value_or("?");
          return job == 3 ? absl::CancelledError() : absl::OkStatus();
        },
        [](size_t job) { return job != 1; });
    CHECK(absl::IsCancelled(status));
    CHECK(received == "023");
  }
}

}  // namespace
}  // namespace plugsched
