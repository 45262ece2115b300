#include "framework/study/sweep/sweep_result.h"

#include "framework/model/text.h"

namespace plugsched {
namespace {

std::string SweptValues(const SweepCondition& condition) {
  std::string text;
  for (const Setting& axis : condition.swept)
    absl::StrAppend(&text, text.empty() ? "" : ", ", axis.name, "=", axis.value);
  return Printable(text);
}

}  // namespace

std::string SweepCondition::Where() const {
  return absl::StrCat(swept.empty() ? "" : "with " + SweptValues(*this) + " ", "on ",
                      Counted(cpus, "CPU"));
}

std::string SweepSetting::Name() const {
  std::string name;
  for (const Setting& tunable : tunables)
    absl::StrAppend(&name, name.empty() ? "" : " ", scheduler, ".", tunable.name, "=",
                    tunable.value);
  return name.empty() ? scheduler : name;
}

std::optional<std::string> SweepSetting::ValueOf(const std::string& tunable) const {
  for (const Setting& own : tunables) {
    if (scheduler + "." + own.name == tunable) return own.value;
  }
  return std::nullopt;
}

std::string Sweep::NameOf(size_t condition) const {
  const std::string values = SweptValues(conditions[condition]);
  const std::string cpus = Counted(conditions[condition].cpus, "CPU");
  if (values.empty()) return cpus;
  return varies_cpus ? values + " on " + cpus : values;
}

}  // namespace plugsched
