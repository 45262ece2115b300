#include "framework/live/daemon/boot_line.h"

#include "absl/strings/ascii.h"

namespace plugsched {

BootLine ParseBootLine(const std::string& text) {
  std::vector<std::string> words{""};
  bool quoted = false;
  for (const char letter : text) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (!quoted && absl::ascii_isspace(letter)) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  BootLine line;
  for (const std::string& word : words) {
    if (word == "--") break;
    const size_t equals = word.find('=');
    if (equals == std::string::npos) continue;
    const Setting setting{word.substr(0, equals), word.substr(equals + 1)};
    if (setting.name == "cpusched") line.scheduler = setting.value;
    if (setting.name.find('.') != std::string::npos) line.dotted.push_back(setting);
  }
  return line;
}

}  // namespace plugsched
