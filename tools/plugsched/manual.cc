#include "tools/plugsched/manual.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/input/shipped.h"
#include "framework/model/text.h"
#include "tools/plugsched/templates.h"

namespace plugsched {
namespace {

std::string Roff(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}});
}

}  // namespace

std::string ManPage(const std::vector<Verb>& verbs) {
  std::string text;
  for (const Verb& verb : verbs) {
    absl::StrAppend(&text, ".SS plugsched ", verb.name, " ", Roff(verb.arguments), "\n",
                    Roff(verb.description), "\n");
    for (const Option& option : verb.options) {
      absl::StrAppend(&text, ".TP\n.B ", Roff(Trimmed(option.LongForm() + " " + option.value)),
                      "\n", Roff(option.help), "\n");
    }
    text += ".PP\n.nf\n";
    for (const std::string& example : verb.examples) {
      absl::StrAppend(&text, Roff(Trimmed("plugsched " + verb.name + " " + example)), "\n");
    }
    text += ".fi\n";
  }
  return absl::StrReplaceAll(std::string(TemplateFile("plugsched.1")), {{"@VERBS@\n", text}});
}

std::string BashCompletion(const std::vector<Verb>& verbs) {
  std::vector<std::string> words;
  for (const Verb& verb : verbs) {
    words.push_back(verb.name + ":--help");
    for (const Option& option : verb.options) words.push_back(verb.name + ":" + option.LongForm());
  }
  return absl::StrReplaceAll(std::string(TemplateFile("completion.bash")),
                             {{"@OPTIONS@", absl::StrJoin(words, " ")},
                              {"@SHIPPED@", absl::StrJoin(ShippedNames(), " ")}});
}

}  // namespace plugsched
