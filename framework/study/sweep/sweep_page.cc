#include "framework/study/sweep/sweep_page.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"
#include "framework/study/sweep/sweep_report.h"

namespace plugsched {
namespace {

constexpr size_t kMaxSettingsPlotted = 2000;

constexpr int kGoalFigure = -1;  // any other figure is an index in kSweptMetrics

// Gives the mean, the least and the most of a figure over the seeds, or nothing if any seed has no
// value. A run that was cut short has none, since it could look better by doing less.
std::vector<double> RangeOverSeeds(const Sweep& sweep, size_t setting, int figure) {
  std::vector<double> values;
  for (size_t seed = 0; seed < sweep.seeds.size(); ++seed) {
    const SweepRun& run = sweep.RunOf(setting, seed);
    const std::optional<double> value = figure == kGoalFigure ? run.goal.value : run.values[figure];
    if (run.cut_short || !value || !std::isfinite(*value)) return {};
    values.push_back(*value);
  }
  const auto [least, most] = std::ranges::minmax(values);
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  return {sum / static_cast<double>(values.size()), least, most};
}

// Gives the goal and then the other metrics, leaving out any figure that has nothing to draw.
std::vector<int> FiguresToPlot(const Sweep& sweep, size_t settings) {
  std::vector<int> figures;
  for (int figure = sweep.goal ? kGoalFigure : 0; figure < std::ssize(kSweptMetrics); ++figure) {
    const bool repeats_goal = figure != kGoalFigure && sweep.goal &&
                              kSweptMetrics[figure] == sweep.goal->metric() &&
                              sweep.goal->Task().empty();
    bool has_value = false;
    for (size_t setting = 0; setting < settings && !has_value; ++setting)
      has_value = !RangeOverSeeds(sweep, setting, figure).empty();
    if (has_value && !repeats_goal) figures.push_back(figure);
  }
  return figures;
}

// The first quantity that varies goes on the x axis. Each combination of the others gets a line.
void WritePlot(JsonWriter& json, const Sweep& sweep) {
  const auto distinct = [&](auto reading) {
    std::set<decltype(reading(sweep.settings[0]))> values;
    for (const SweepSetting& setting : sweep.settings) values.insert(reading(setting));
    return values.size();
  };
  const auto along = std::ranges::find_if(sweep.tunables, [&](const std::string& name) {
    return distinct([&](const SweepSetting& setting) { return setting.ValueOf(name); }) > 1;
  });
  const bool several_sizes = distinct([](const SweepSetting& setting) { return setting.cpus; }) > 1;
  const char* otherwise = several_sizes ? "CPUs" : "scheduler";
  json.Field("axis", along != sweep.tunables.end() ? *along : otherwise);
  json.Field("seeds", sweep.seeds.size());

  const size_t settings = std::min(sweep.settings.size(), kMaxSettingsPlotted);
  const std::vector<int> figures = FiguresToPlot(sweep, settings);
  json.Objects("figures", figures, [&](int figure) {
    const bool is_goal = sweep.goal && figure == kGoalFigure;
    const MetricInfo& info = InfoOf(is_goal ? sweep.goal->metric() : kSweptMetrics[figure]);
    json.Field("label", is_goal ? Printable(sweep.goal->Label()) : std::string(info.label));
    json.Field("unit", NameOf(info.unit));
    json.Field("isGoal", is_goal);
  });
  json.Key("points").Array([&] {
    for (size_t index = 0; index < settings; ++index) {
      SweepSetting line = sweep.settings[index];
      std::string place = several_sizes ? absl::StrCat(line.cpus) : line.Name();
      std::string suffix;
      if (along != sweep.tunables.end()) {
        place = line.ValueOf(*along).value_or("without it");
        std::erase_if(line.tunables, [&](const Setting& tunable) {
          return line.scheduler + "." + tunable.name == *along;
        });
        if (several_sizes) suffix = " on " + Counted(line.cpus, "CPU");
      }
      json.Object([&] {
        json.Field("place", place);
        json.Field("line", line.Name() + suffix);
        json.Key("ranges").Array([&] {
          for (const int figure : figures) json.Value(RangeOverSeeds(sweep, index, figure));
        });
      });
    }
  });
}

}  // namespace

std::string SweepHtml(const Sweep& sweep, const std::string& command) {
  PageFrame frame = SweepFrame(sweep);
  frame.command = command;
  if (sweep.settings.size() > kMaxSettingsPlotted)
    absl::StrAppend(&frame.details, "The chart has the first ", kMaxSettingsPlotted, " settings.");
  return HtmlPage(
      frame, [&](JsonWriter& json) { json.Key("sweep").Object([&] { WritePlot(json, sweep); }); });
}

}  // namespace plugsched
