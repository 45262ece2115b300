#include "framework/report/catalogue.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/report/json.h"
#include "framework/report/run_data.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

std::string TypeName(const Tunable& tunable) {
  switch (tunable.type) {
    case PS_TUNABLE_FLAG: return "flag";
    case PS_TUNABLE_DURATION: return "duration";
    case PS_TUNABLE_CHOICE: return "choice";
    default: return "integer";
  }
}

std::string Entry(const SchedulerInfo& scheduler, size_t name_width, size_t width) {
  std::string lead = scheduler.name + (scheduler.is_default ? "*" : "");
  lead.resize(name_width + 3, ' ');
  std::string text = Wrapped(lead, scheduler.summary, width);
  if (!scheduler.fidelity.empty()) {
    text += Wrapped(std::string(lead.size(), ' '), "(" + scheduler.fidelity + ")", width);
  }
  return text;
}

// Names the schedulers that know cgroups. It says nothing if there are none.
std::string CgroupsSummary(const std::vector<SchedulerInfo>& schedulers, size_t width) {
  std::vector<std::string> names;
  for (const SchedulerInfo& one : schedulers) {
    if (one.knows_cgroups) names.push_back(one.name);
  }
  if (names.empty()) return "";
  return Wrapped("",
                 "These schedulers follow the weights of cgroups: " + absl::StrJoin(names, ", ") +
                     ". Quotas apply under all.",
                 width);
}

std::string AbilitiesText(const SchedulerInfo& scheduler, size_t width) {
  return Wrapped("",
                 absl::StrCat(scheduler.knows_cgroups
                                  ? "It follows the weights of cgroups, and their quotas apply."
                                  : "It ignores the weights of cgroups, but their quotas apply.",
                              scheduler.has_fair_server
                                  ? " With realtime_limit, it has a fair server."
                                  : " With realtime_limit, real-time tasks are throttled."),
                 width);
}

std::string SettingsText(const std::string& prefix, const std::vector<Tunable>& settings,
                         size_t width) {
  std::string text;
  for (const Tunable& setting : settings) {
    absl::StrAppend(&text, "  ", prefix, setting.name, "=", setting.Format(setting.value), "   (",
                    setting.Range(), setting.unit.empty() ? "" : " ", setting.unit,
                    setting.original.empty() ? "" : "; original name ", setting.original, ")\n");
    if (!setting.help.empty()) text += Wrapped("      ", setting.help, width);
  }
  return text;
}

void WriteSettings(JsonWriter& json, const char* key, const std::vector<Tunable>& settings) {
  json.Objects(key, settings, [&](const Tunable& setting) {
    json.Field("name", setting.name);
    json.Field("type", TypeName(setting));
    WriteTunableValue(json.Key("default"), setting);
    if (setting.type == PS_TUNABLE_CHOICE) {
      json.Field("choices", setting.choices);
    } else {
      json.Field("min", setting.min);
      json.Field("max", setting.max);
    }
    json.Field("unit", setting.type == PS_TUNABLE_DURATION ? "ns" : setting.unit);
    json.Field("original", setting.original);
    json.Field("help", setting.help);
  });
}

}  // namespace

std::string SchedulersText(const std::vector<SchedulerInfo>& schedulers, size_t width) {
  size_t name_width = 0;
  for (const SchedulerInfo& one : schedulers) name_width = std::max(name_width, one.name.size());
  std::string text;
  for (const SchedulerInfo& one : schedulers) text += Entry(one, name_width, width);
  return text +
         "\n* marks the default scheduler. \"plugsched list NAME\" shows a scheduler's "
         "tunables.\n" +
         CgroupsSummary(schedulers, width);
}

std::string SchedulersCsv(const std::vector<SchedulerInfo>& schedulers) {
  std::vector<Row> rows{{"name", "default", "summary", "fidelity", "knows_cgroups", "fair_server"}};
  for (const SchedulerInfo& one : schedulers) {
    rows.push_back({one.name, one.is_default ? "1" : "0", one.summary, one.fidelity,
                    one.knows_cgroups ? "1" : "0", one.has_fair_server ? "1" : "0"});
  }
  return Csv(rows);
}

std::string SchedulersJson(const std::vector<SchedulerInfo>& schedulers) {
  return JsonWriter::Document([&](JsonWriter& json) {
    json.Objects("schedulers", schedulers, [&](const SchedulerInfo& scheduler) {
      json.Field("name", scheduler.name);
      json.Field("default", scheduler.is_default);
      json.Field("summary", scheduler.summary);
      json.Field("fidelity", scheduler.fidelity);
      json.Field("knows_cgroups", scheduler.knows_cgroups);
      json.Field("fair_server", scheduler.has_fair_server);
      WriteSettings(json, "tunables", scheduler.tunables);
      WriteSettings(json, "attributes", scheduler.attributes);
    });
  });
}

std::string TunablesText(const std::vector<SchedulerInfo>& schedulers, size_t width) {
  std::string text;
  for (SchedulerInfo scheduler : schedulers) {
    scheduler.is_default = false;
    absl::StrAppend(&text, text.empty() ? "" : "\n", Entry(scheduler, scheduler.name.size(), width),
                    "\n", AbilitiesText(scheduler, width));
    text += scheduler.tunables.empty() ? "\nIt has no tunables.\n" : "\nTunables\n";
    text += SettingsText(scheduler.name + ".", scheduler.tunables, width);
    if (!scheduler.attributes.empty())
      text += "\nAttributes, which a workload sets for each task\n";
    text += SettingsText("", scheduler.attributes, width);
  }
  return text;
}

std::string TunablesCsv(const std::vector<SchedulerInfo>& schedulers) {
  std::vector<Row> rows{
      {"scheduler", "scope", "name", "type", "default", "range", "unit", "original", "help"}};
  for (const SchedulerInfo& scheduler : schedulers) {
    for (const auto& [scope, settings] : {std::pair{"tunable", &scheduler.tunables},
                                          std::pair{"attribute", &scheduler.attributes}}) {
      for (const Tunable& one : *settings) {
        rows.push_back({scheduler.name, scope, one.name, TypeName(one), one.Format(one.value),
                        one.Range(), one.unit, one.original, one.help});
      }
    }
  }
  return Csv(rows);
}

}  // namespace plugsched
