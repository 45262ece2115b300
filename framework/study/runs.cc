#include "framework/study/runs.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "framework/observe/findings.h"

namespace plugsched {
namespace {

class ProgressTracker {
 public:
  ProgressTracker(const std::vector<Job>& jobs, const StudyOptions& options)
      : jobs_(jobs), options_(options), fractions_(jobs.size()) {}

  // A run with no duration counts for nothing until it is over.
  void Reached(size_t job, Time time) {
    const Duration whole = jobs_[job].workload->duration.value_or(kNever);
    Set(job, static_cast<double>(time.count()) / static_cast<double>(whole.count()));
  }

  void Set(size_t job, double fraction) {
    if (!options_.progress) return;
    const std::scoped_lock lock(mutex_);
    done_ += fraction - std::exchange(fractions_[job], fraction);
    options_.progress(done_ / static_cast<double>(jobs_.size()));
  }

 private:
  const std::vector<Job>& jobs_;
  const StudyOptions& options_;
  std::mutex mutex_;
  std::vector<double> fractions_;
  double done_ = 0;
};

}  // namespace

std::vector<Setting> Contender::TunablesAmong(const std::vector<Setting>& settings) const {
  std::vector<Setting> found = TunablesOf(plugin.name(), settings);
  if (Name() == plugin.name()) return found;
  const std::vector<Setting> labelled = TunablesOf(label, settings);
  std::erase_if(found, [&](const Setting& setting) {
    return std::ranges::count(labelled, setting.name, &Setting::name) > 0;
  });
  found.insert(found.end(), labelled.begin(), labelled.end());
  return found;
}

SimOptions OptionsFor(const Job& job) {
  const std::vector<Setting>& overrides = job.contender->tunables;
  SimOptions options{job.contender->TunablesAmong(job.workload->tunables), job.seed};
  options.shake = job.shake;
  options.variation = job.variation;
  options.tunables.insert(options.tunables.end(), overrides.begin(), overrides.end());
  options.tunables_are_complete = true;
  return options;
}

absl::StatusOr<RunResult> RunJob(const Job& job, const std::function<void(Time)>& progress) {
  Findings findings(job.workload->machine.Layout(),
                    job.contender->plugin.knows_cgroups() || !job.workload->switches.empty());
  SimOptions options = OptionsFor(job);
  // An observer would take the lead-in of a variation for a part of the run.
  if (job.variation == 0) options.observers = {&findings};
  options.progress = progress;
  absl::StatusOr<RunResult> result = Simulate(*job.workload, job.contender->plugin, options);
  if (!result.ok()) return result;
  result->label = job.contender->label;
  if (job.variation == 0) findings.Finish(*result);
  return result;
}

absl::StatusOr<std::vector<RunResult>> RunJobs(const std::vector<Job>& jobs,
                                               const StudyOptions& options) {
  std::vector<absl::StatusOr<RunResult>> outcomes(jobs.size());
  ProgressTracker tracker(jobs, options);
  std::atomic<size_t> next = 0;
  // Jobs are begun in order and none is abandoned, so the first failure is always the same one.
  const auto work = [&] {
    const absl::Cleanup stop_the_others = [&] { next = jobs.size(); };
    for (size_t job = next++; job < jobs.size(); job = next++) {
      outcomes[job] = RunJob(jobs[job], [&](Time time) { tracker.Reached(job, time); });
      tracker.Set(job, 1);
      if (!outcomes[job].ok()) return;
    }
  };
  // Futures, so that running out of memory in a helper reaches the caller.
  std::vector<std::future<void>> helpers;
  while (std::ssize(helpers) + 1 < std::min<int64_t>(options.threads, std::ssize(jobs))) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();

  std::vector<RunResult> results;
  for (size_t job = 0; job < jobs.size(); ++job) {
    const absl::Status& status = outcomes[job].status();
    if (absl::IsAborted(status) && options.command_for) {
      return absl::AbortedError(
          absl::StrCat(status.message(), "\nTo repeat it: ", options.command_for(jobs[job])));
    }
    if (!status.ok()) return status;
    results.push_back(*std::move(outcomes[job]));
  }
  return results;
}

}  // namespace plugsched
