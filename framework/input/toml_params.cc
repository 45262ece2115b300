#include "framework/input/toml_params.h"

#include <map>

#include "framework/model/status.h"

namespace plugsched {
namespace {

constexpr size_t kMaxSubstitutedBytes = size_t{4} << 20;

class Substitution {
 public:
  explicit Substitution(const std::vector<Setting>& params) {
    for (const Setting& param : params) values_[param.name] = param.value;
  }

  absl::Status Apply(Node& node) {
    for (Node& child : node.children) PS_RETURN_IF_ERROR(Apply(child));
    return node.Is(Node::Type::kString) ? Replace(node.text, node) : absl::OkStatus();
  }

  // `written` is the text or the key of `node`.
  absl::Status Replace(std::string& written, const Node& node) {
    std::string text;
    size_t done = 0;
    for (size_t open = written.find("${"); open != std::string::npos;
         open = written.find("${", done)) {
      text += written.substr(done, open - done);
      // "$${" stands for "${".
      if (open > done && text.ends_with('$')) {
        text += '{';
        done = open + 2;
        continue;
      }
      const size_t close = written.find('}', open);
      if (close == std::string::npos) return node.Error("${ has no } after it");
      PS_ASSIGN_OR_RETURN(const std::string value,
                          ValueOf(Trimmed(written.substr(open + 2, close - open - 2)), node));
      text += value;
      done = close + 1;
    }
    written = text + written.substr(done);
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::string> ValueOf(const std::string& name, const Node& user) {
    const auto found = values_.find(name);
    if (found == values_.end()) {
      std::vector<std::string> names;
      names.reserve(values_.size());
      for (const auto& entry : values_) names.push_back(entry.first);
      return user.Error(Unknown("parameter", name, names));
    }
    substituted_ += found->second.size();
    if (substituted_ > kMaxSubstitutedBytes)
      return user.Error("the parameters add more text than the limit of ",
                        kMaxSubstitutedBytes >> 20, " MiB");
    return found->second;
  }

  std::map<std::string, std::string> values_;
  size_t substituted_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Setting>> SubstituteParams(Node& root,
                                                      const std::vector<Setting>& overrides) {
  std::vector<Setting> params;
  const Node* table = root.Find("params");
  if (table == nullptr) return params;
  PS_RETURN_IF_ERROR(table->CheckIsTable());
  for (const Node& entry : table->children) {
    if (entry.Is(Node::Type::kList) || entry.Is(Node::Type::kTable)) {
      return BadInput(entry.Expected("a single value").message(),
                      "; to try several values, give them to plugsched sweep with --param");
    }
    if (entry.text.find("${") != std::string::npos)
      return entry.Error("a parameter cannot refer to another parameter");
    Setting& param = params.emplace_back(Setting{entry.key, entry.text, entry.origin()});
    for (const Setting& given : overrides) {
      if (given.name == param.name) param = given;
    }
  }
  Substitution substitution(params);
  for (Node& member : root.children) {
    if (member.key != "params" && member.key != "variant")
      PS_RETURN_IF_ERROR(substitution.Apply(member));
    if (member.key != "cgroup") continue;
    for (Node& cgroup : member.children)
      PS_RETURN_IF_ERROR(substitution.Replace(cgroup.key, cgroup));
  }
  return params;
}

}  // namespace plugsched
