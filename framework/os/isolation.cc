#include "framework/os/isolation.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/model/status.h"
#include "framework/model/time.h"

namespace plugsched {
namespace {

using Clock = std::chrono::steady_clock;

// A worker writes any number of heartbeats, then its answer between the other two marks.
constexpr char kHeartbeat = '.';
constexpr char kAnswerBegins = '[';
constexpr char kAnswerEnds = ']';
constexpr int kPollMilliseconds = 100;

struct Worker {
  size_t job;
  pid_t process;
  int pipe;
  Clock::time_point last_heard;
  std::string heard;
};

[[noreturn]] void Serve(size_t job, const IsolatedWork& work, int pipe,
                        Clock::duration heartbeat_gap) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // what a plugin prints is no part of the results
  std::FILE* stream = fdopen(pipe, "w");
  if (stream == nullptr) _exit(1);
  const auto send = [&](const std::string& bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stream) != bytes.size() ||
        std::fflush(stream) != 0) {
      _exit(1);
    }
  };
  Clock::time_point next_heartbeat = Clock::now() + heartbeat_gap;
  const std::string answer = work(job, [&] {
    if (Clock::now() < next_heartbeat) return;
    next_heartbeat = Clock::now() + heartbeat_gap;
    send({kHeartbeat});
  });
  send(kAnswerBegins + answer + kAnswerEnds);
  _exit(0);
}

absl::StatusOr<Worker> Launch(size_t job, const IsolatedWork& work,
                              const IsolationOptions& options) {
  std::array<int, 2> ends{};
  const pid_t process = pipe(ends.data()) == 0 ? fork() : -1;
  if (process < 0) {
    return absl::UnavailableError("cannot start a process: " +
                                  std::generic_category().message(errno));
  }
  if (process == 0) Serve(job, work, ends[1], options.timeout / 10);
  close(ends[1]);
  return Worker{job, process, ends[0], Clock::now()};
}

// Returns whether there may be more to hear.
bool Listen(Worker& worker) {
  std::array<char, 1 << 14> buffer{};
  const ssize_t length = read(worker.pipe, buffer.data(), buffer.size());
  if (length <= 0) return length < 0 && errno == EINTR;
  worker.last_heard = Clock::now();
  worker.heard.append(buffer.data(), length);
  worker.heard.erase(0, worker.heard.find_first_not_of(kHeartbeat));
  return true;
}

absl::StatusOr<std::string> Dismiss(const Worker& worker, bool hung, Duration timeout) {
  // A process that is already ending keeps its own status.
  kill(worker.process, SIGKILL);
  close(worker.pipe);
  int status = 0;
  waitpid(worker.process, &status, 0);
  if (hung) return absl::DeadlineExceededError("hung: no progress for " + FormatDuration(timeout));
  if (WIFSIGNALED(status)) {
    return absl::AbortedError(absl::StrCat("crashed: ", strsignal(WTERMSIG(status))));
  }
  const std::string& heard = worker.heard;
  if (status != 0 || !heard.starts_with(kAnswerBegins) || !heard.ends_with(kAnswerEnds)) {
    return absl::AbortedError(absl::StrCat("crashed: it exited with status ", WEXITSTATUS(status)));
  }
  return heard.substr(1, heard.size() - 2);
}

std::vector<pollfd> AwaitWord(std::vector<Worker>& workers) {
  std::vector<pollfd> pipes;
  pipes.reserve(workers.size());
  for (const Worker& worker : workers) pipes.push_back({worker.pipe, POLLIN, 0});
  const Clock::time_point before = Clock::now();
  poll(pipes.data(), pipes.size(), kPollMilliseconds);
  // After Ctrl-Z, the silence was not the workers' fault.
  if (Clock::now() - before > std::chrono::milliseconds(10 * kPollMilliseconds)) {
    for (Worker& worker : workers) worker.last_heard = Clock::now();
  }
  return pipes;
}

}  // namespace

absl::StatusOr<std::vector<absl::StatusOr<std::string>>> RunIsolated(
    size_t jobs, const IsolatedWork& work, const IsolationOptions& options) {
  std::vector<absl::StatusOr<std::string>> answers(options.take ? 0 : jobs);
  absl::Status outcome;
  std::vector<Worker> workers;
  for (size_t next = 0; next < jobs || !workers.empty();) {
    while (next < jobs && std::ssize(workers) < options.processes) {
      absl::StatusOr<Worker> worker = Launch(next, work, options);
      if (!worker.ok() && workers.empty()) return worker.status();
      if (!worker.ok()) break;  // try again when one has finished
      workers.push_back(*std::move(worker));
      ++next;
    }

    const std::vector<pollfd> pipes = AwaitWord(workers);
    for (size_t i = workers.size(); i-- > 0;) {
      Worker& worker = workers[i];
      const bool ended = pipes[i].revents != 0 && !Listen(worker);
      if (!ended && Clock::now() - worker.last_heard < options.timeout) continue;
      absl::StatusOr<std::string> answer = Dismiss(worker, !ended, options.timeout);
      if (options.take) {
        outcome.Update(options.take(worker.job, answer));
      } else {
        answers[worker.job] = std::move(answer);
      }

      workers.erase(workers.begin() + static_cast<ptrdiff_t>(i));
    }
    if (!outcome.ok()) next = jobs;
    if (options.progress) {
      options.progress(static_cast<double>(next - workers.size()) / static_cast<double>(jobs));
    }
  }
  PS_RETURN_IF_ERROR(outcome);
  return answers;
}

}  // namespace plugsched
