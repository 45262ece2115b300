#include "framework/study/sweep/sweep_page.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "framework/model/text.h"
#include "framework/study/sweep/sweep_report.h"

namespace plugsched {
namespace {

constexpr size_t kMaxSettingsPlotted = 2000;

// Something that the sweep varies, and that can therefore go on the x axis.
struct PlotAxis {
  std::string name;

  // Gives nothing for a setting whose scheduler does not have this tunable.
  std::function<std::optional<std::string>(const SweepSetting&)> value_in;

  std::optional<Unit> unit;  // empty unless the values are all numbers or all times
};

std::optional<double> NumberIn(const std::string& text, Unit unit) {
  if (unit == Unit::kTime) {
    const absl::StatusOr<Duration> time = ParseDuration(text);
    return time.ok() ? std::optional(static_cast<double>(time->count())) : std::nullopt;
  }
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || !std::isfinite(number)) return std::nullopt;
  return number;
}

// The page starts with the first numeric axis, so the likeliest choices come first.
std::vector<PlotAxis> AxesOf(const Sweep& sweep) {
  std::vector<PlotAxis> axes;
  const auto add = [&](PlotAxis axis) {
    std::set<std::string> values;
    for (const SweepSetting& setting : sweep.settings) {
      if (const std::optional<std::string> value = axis.value_in(setting)) values.insert(*value);
    }
    for (const Unit unit : {Unit::kTime, Unit::kRatio}) {
      const auto is_number = [&](const std::string& value) {
        return NumberIn(value, unit).has_value();
      };
      if (std::ranges::all_of(values, is_number)) axis.unit = unit;
    }
    if (values.size() > 1) axes.push_back(std::move(axis));
  };
  const std::vector<Setting>& swept = sweep.conditions.front().swept;
  for (size_t index = 0; index < swept.size(); ++index) {
    add({swept[index].name, [&sweep, index](const SweepSetting& setting) {
           return sweep.conditions[setting.condition].swept[index].value;
         }});
  }
  for (const std::string& name : sweep.tunables)
    add({name, [name](const SweepSetting& setting) { return setting.ValueOf(name); }});
  if (sweep.varies_cpus) {
    add({"CPUs", [&sweep](const SweepSetting& setting) {
           return absl::StrCat(sweep.conditions[setting.condition].cpus);
         }});
  }
  if (axes.empty())
    axes.push_back({"scheduler", [](const SweepSetting& setting) { return setting.Name(); }});
  return axes;
}

// A figure that can go on the y axis is one of kSweptMetrics or, if it is empty, the goal.
using PlotFigure = std::optional<Metric>;

// Gives a setting's figure on each seed, or nothing if any seed has no value. A run that was cut
// short has none, since it could look better by doing less.
std::vector<Measurement> OverSeeds(const Sweep& sweep, size_t setting, PlotFigure figure) {
  std::vector<Measurement> runs;
  for (const SweepRun& run : sweep.RunsOf(setting)) {
    const Measurement& measured =
        runs.emplace_back(figure ? run.figures.Of(*figure) : run.figures.goal);
    if (run.cut_short || !measured.value || !std::isfinite(*measured.value)) return {};
  }
  return runs;
}

// Gives the goal and then the other metrics, leaving out any figure that has nothing to draw.
std::vector<PlotFigure> FiguresToPlot(const Sweep& sweep, size_t settings) {
  std::vector<PlotFigure> figures;
  if (sweep.goal) figures.emplace_back();
  for (const Metric metric : kSweptMetrics) {
    if (!sweep.IsGoal(metric)) figures.emplace_back(metric);
  }
  std::erase_if(figures, [&](PlotFigure figure) {
    for (size_t setting = 0; setting < settings; ++setting) {
      if (!OverSeeds(sweep, setting, figure).empty()) return false;
    }
    return true;
  });
  return figures;
}

// Gives the 95% interval of the mean, or the least and the most if the seeds are too few for that.
std::vector<double> IntervalOverSeeds(const std::vector<Measurement>& runs) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(),
                         [](const Measurement& run) { return run.value.value_or(0); });
  if (std::ssize(values) < FewestRuns(1))
    return {std::ranges::min(values), std::ranges::max(values)};
  const Difference mean = PairedDifference(std::vector<double>(values.size()), values, 0, 1);
  // The interval of a few scattered values can reach below 0, where no run has been.
  return {std::ranges::min(values) >= 0 ? std::max(0.0, mean.low) : mean.low, mean.high};
}

void WritePlottedValue(JsonWriter& json, const Sweep& sweep, size_t setting, PlotFigure figure) {
  const std::vector<Measurement> runs = OverSeeds(sweep, setting, figure);
  if (runs.empty()) return json.Value(std::optional<double>());
  // A ranking of one setting marks the mean as a lower bound by the same rule as the tables do.
  const Placing placing =
      Ranking::Of({}, {sweep.seeds.begin(), sweep.seeds.end()}, {{.runs = runs}}, {}).placings[0];
  const Flaw flaw = std::ranges::max(runs, {}, &Measurement::flaw).flaw;
  json.Object([&] {
    json.Field("mean", placing.mean());
    json.Field("interval", IntervalOverSeeds(runs));
    json.Field("atLeast", placing.at_least);
    json.Field("flaw", FlawWords(flaw, sweep.RunsOf(setting)));
  });
}

void WritePlaces(JsonWriter& json, const std::vector<PlotAxis>& axes, const SweepSetting& setting) {
  json.Objects("places", axes, [&](const PlotAxis& axis) {
    const std::optional<std::string> text = axis.value_in(setting);
    json.Field("text", text ? std::optional(Printable(*text)) : std::nullopt);
    json.Field("number", text && axis.unit ? NumberIn(*text, *axis.unit) : std::nullopt);
  });
}

void WritePlot(JsonWriter& json, const Sweep& sweep) {
  const size_t settings = std::min(sweep.settings.size(), kMaxSettingsPlotted);
  const std::vector<PlotAxis> axes = AxesOf(sweep);
  const std::vector<PlotFigure> figures = FiguresToPlot(sweep, settings);
  json.Field("seeds", sweep.seeds.size());
  json.Field("hasConfidence", std::ssize(sweep.seeds) >= FewestRuns(1));
  json.Field("comesFirst", sweep.verdicts.size() != 1);
  json.Objects("axes", axes, [&](const PlotAxis& axis) {
    json.Field("name", Printable(axis.name));
    json.Field("unit", axis.unit ? NameOf(*axis.unit) : "");
  });
  json.Objects("figures", figures, [&](PlotFigure figure) {
    const Goal goal = figure ? Goal::Of(*figure) : sweep.goal.value_or(Goal());
    json.Field("label", figure ? std::string(InfoOf(*figure).label) : Printable(goal.Label()));
    json.Field("unit", NameOf(goal.unit()));
    json.Field("isGoal", !figure);
  });
  json.Key("points").Array([&] {
    for (size_t setting = 0; setting < settings; ++setting) {
      json.Object([&] {
        json.Field("scheduler", sweep.settings[setting].scheduler);
        WritePlaces(json, axes, sweep.settings[setting]);
        json.Key("values").Array([&] {
          for (const PlotFigure figure : figures) WritePlottedValue(json, sweep, setting, figure);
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
    absl::StrAppend(&frame.details, "The chart has the first ", kMaxSettingsPlotted, " points.");
  return HtmlPage(
      frame, [&](JsonWriter& json) { json.Key("sweep").Object([&] { WritePlot(json, sweep); }); });
}

}  // namespace plugsched
