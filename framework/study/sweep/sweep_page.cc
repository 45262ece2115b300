#include "framework/study/sweep/sweep_page.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"
#include "framework/study/spread.h"
#include "framework/study/sweep/sweep_report.h"

namespace plugsched {
namespace {

constexpr size_t kMaxSettingsPlotted = 2000;

// Gives a mean and a deviation for the goal and for each metric. A pair is empty if there is no
// value.
std::vector<std::vector<double>> SpreadsOf(const Sweep& sweep, size_t index) {
  std::vector<std::vector<double>> spreads;
  for (int figure = sweep.goal ? -1 : 0; figure < std::ssize(kSweptMetrics); ++figure) {
    std::vector<std::optional<double>> values(sweep.seeds.size());
    for (size_t seed = 0; seed < values.size(); ++seed) {
      const SweepRun& run = sweep.RunOf(index, seed);
      values[seed] = figure < 0 ? run.goal.value : run.values[figure];
    }
    const std::optional<Spread> spread = Spread::Of(values);
    spreads.push_back(spread ? std::vector{spread->mean, spread->deviation}
                             : std::vector<double>());
  }
  return spreads;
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

  std::vector<std::pair<std::string, Unit>> figures;
  if (sweep.goal) figures.emplace_back(Printable(sweep.goal->Label()), sweep.goal->unit());
  for (const Metric metric : kSweptMetrics)
    figures.emplace_back(InfoOf(metric).label, InfoOf(metric).unit);
  json.Objects("figures", figures, [&](const auto& figure) {
    json.Field("label", figure.first);
    json.Field("unit", NameOf(figure.second));
  });
  json.Key("points").Array([&] {
    for (size_t index = 0; index < std::min(sweep.settings.size(), kMaxSettingsPlotted); ++index) {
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
        json.Field("spreads", SpreadsOf(sweep, index));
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
