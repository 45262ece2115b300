// The plugins against their originals on several CPUs and with forks. Each folder here has
// workloads, and a figures.csv with the least and the greatest figure that the original gave for
// them. docs/fidelity.md says how they were measured. That page is also the list of the rows that
// may miss, so these tests fail if it is out of date.
#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "framework/core/driver.h"
#include "framework/input/workload_reader.h"
#include "framework/sim/simulator.h"
#include "tests/reference/metrics.h"
#include "tests/reference/rows.h"

namespace plugsched {
namespace {

// How far a figure may lie beyond the original's range: so much, plus a fraction of the nearer end.
struct Tolerance {
  double amount = 0;
  double fraction = 0;
};

// How the rows of one kind of original are judged.
struct Method {
  int seeds;
  double (*average)(std::vector<double> figures);
  std::map<std::string, Tolerance> tolerances;
};

double Mean(std::vector<double> figures) {
  return std::reduce(figures.begin(), figures.end()) / static_cast<double>(figures.size());
}

double Median(std::vector<double> figures) {
  std::ranges::sort(figures);
  return std::midpoint(figures[(figures.size() - 1) / 2], figures[figures.size() / 2]);
}

const Method kOriginalCode{.seeds = 5,
                           .average = Mean,
                           .tolerances = {{"share_pct", {0.5}},
                                          {"min_share_pct", {0.5}},
                                          {"max_share_pct", {0.5}},
                                          {"idle_pct", {0.5}},
                                          {"loops", {0, 0.01}},
                                          {"first_end_s", {0, 0.01}},
                                          {"last_end_s", {0, 0.01}},
                                          {"migrations_per_s", {0.2, 0.03}},
                                          {"switches_per_s", {0.2, 0.03}},
                                          {"latency_mean_ms", {0.01, 0.03}}}};

const Method kRunningKernel{.seeds = 10,
                            .average = Median,
                            .tolerances = {{"share_pct", {0.5, 0.02}},
                                           {"min_share_pct", {3}},
                                           {"max_share_pct", {3}},
                                           {"idle_pct", {1.5}},
                                           {"wait_pct", {2}},
                                           {"missed_pct", {3}},
                                           {"loops", {1, 0.03}},
                                           {"first_end_s", {0, 0.02}},
                                           {"last_end_s", {0, 0.02}},
                                           {"migrations_per_s", {1, 0.25}},
                                           {"nr_periods", {2, 0.03}},
                                           {"nr_throttled_pct", {5}},
                                           {"throttled_pct", {2, 0.05}}}};

// What a row's `kernel` and `words`, which are written as on the command line, ask for.
struct Setup {
  std::string plugin;
  std::vector<Setting> tunables;
  int hz = 1000;
};

Setup SetupOf(const Row& row) {
  Setup setup{row.at("kernel")};
  const std::vector<std::string> words = absl::StrSplit(row.at("words"), ' ', absl::SkipEmpty());
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--hz") {
      setup.hz = std::stoi(words.at(++i));
    } else if (absl::StartsWith(words[i], "cpusched=")) {
      setup.plugin = SettingOf(words[i]).value;
    } else {
      setup.tunables.push_back(SettingOf(words[i].substr(words[i].find('.') + 1)));
    }
  }
  return setup;
}

// The rows of one folder.
class Reference {
 public:
  Reference(const std::string& folder, const Method& method) : folder_(folder), method_(method) {}

  void CheckScenarios(const std::set<std::string>& scenarios) {
    std::set<std::string> found;
    for (const Row& row : rows_) {
      if (!scenarios.contains(row.at("scenario"))) continue;
      found.insert(row.at("scenario"));
      Check(row);
    }
    CHECK(found == scenarios);
  }

  void CheckAll() {
    std::map<std::string, std::vector<bool>> outcomes;
    for (const Row& row : rows_) outcomes[SetupOf(row).plugin].push_back(Check(row));
    for (const auto& [plugin, held] : outcomes) {
      const std::string cells = absl::StrCat("| `", plugin, "` | ", std::ranges::count(held, true),
                                             " of ", held.size(), " |");
      CHECK_MESSAGE(absl::StrContains(page_, cells), "docs/fidelity.md lacks ", cells);
    }
  }

 private:
  const std::vector<RunResult>& RunsFor(const Row& row) {
    std::vector<RunResult>& runs = runs_[{row.at("kernel"), row.at("scenario"), row.at("words")}];
    if (!runs.empty()) return runs;
    const Setup setup = SetupOf(row);
    Workload workload = Ok(ReadWorkloadFile(
        absl::StrCat(kReferenceFolder, folder_, "/", row.at("scenario"), ".toml")));
    workload.hz = setup.hz;
    for (int seed = 1; seed <= method_.seeds; ++seed)
      runs.push_back(Ok(Simulate(workload, Ok(FindPlugin(setup.plugin)), {setup.tunables, seed})));
    return runs;
  }

  // Returns whether the row holds.
  bool Check(const Row& row) {
    const std::string& metric = row.at("metric");
    std::vector<double> figures;
    for (const RunResult& run : RunsFor(row))
      figures.push_back(ReferenceMetric(run, row.at("subject"), metric));
    const double figure = method_.average(figures);
    const auto [amount, fraction] = method_.tolerances.at(metric);
    const bool holds = figure >= std::stod(row.at("min")) * (1 - fraction) - amount &&
                       figure <= std::stod(row.at("max")) * (1 + fraction) + amount;

    const std::string cells =
        absl::StrFormat("| `%s` | `%s` | `%s` | %s to %s |", SetupOf(row).plugin,
                        row.at("scenario"), metric, row.at("min"), row.at("max"));
    const std::string with_figure = absl::StrFormat("%s %.4g |", cells, figure);
    INFO(with_figure, " for ", row.at("subject"), " with ", row.at("words"));
    if (holds) {
      CHECK_FALSE_MESSAGE(absl::StrContains(page_, cells), "it holds, but is listed as a miss");
    } else {
      CHECK_MESSAGE(absl::StrContains(page_, with_figure), "it misses, and is not listed so");
    }
    return holds;
  }

  const std::string folder_;
  const Method& method_;
  const std::vector<Row> rows_ = ReadRows(folder_ + "/figures.csv");
  const std::string page_ = Ok(ReadTextFile(SOURCE_DIR "/docs/fidelity.md"));
  std::map<std::vector<std::string>, std::vector<RunResult>> runs_;
};

TEST_CASE("a few scenarios hold for each family") {
  Reference("freebsd", kOriginalCode)
      .CheckScenarios({"hogs_3_on_2", "make_on_4", "pile_released", "consumer_on_1"});
  Reference("linux26", kOriginalCode)
      .CheckScenarios({"make_exec_on_4", "threads_on_2", "nice_on_smt"});
  Reference("linux", kRunningKernel)
      .CheckScenarios({"three-on-two", "affinity-crowd", "idle-policy", "ping-pong-two",
                       "group-weights-one", "group-nested-four", "quota-four", "quota-spike",
                       "deadline-four", "realtime-two"});
}

// CI runs this with --no-skip.
TEST_CASE("every row holds, or is listed as a miss" * doctest::skip()) {
  Reference("freebsd", kOriginalCode).CheckAll();
  Reference("linux26", kOriginalCode).CheckAll();
  Reference("linux", kRunningKernel).CheckAll();
}

}  // namespace
}  // namespace plugsched
