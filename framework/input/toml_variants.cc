#include "framework/input/toml_variants.h"

#include <algorithm>

#include "framework/model/status.h"

namespace plugsched {
namespace {

constexpr size_t kMostVariants = 200;

std::string NameIn(const Node& table) {
  const Node* name = table.Find("name");
  return name != nullptr ? name->text : "";
}

void MarkInherited(Node& node) {
  node.inherited = true;
  for (Node& child : node.children) MarkInherited(child);
}

void Overlay(Node& base, const Node& change) {
  const bool tables = base.Is(Node::Type::kTable) && change.Is(Node::Type::kTable);
  const bool tasks = base.key == "task" && base.Is(Node::Type::kList) && change.Is(base.type);
  if (!tables && !tasks) {
    base = change;
    return;
  }
  base.inherited = false;
  for (const Node& member : change.children) {
    const auto same = std::ranges::find_if(base.children, [&](const Node& other) {
      return tasks ? NameIn(other) == NameIn(member) : other.key == member.key;
    });
    if (same == base.children.end()) {
      base.children.push_back(member);
    } else {
      Overlay(*same, member);
    }
  }
}

absl::Status DropTasks(const Node& variant, Node& root) {
  PS_ASSIGN_OR_RETURN(const std::vector<std::string> dropped, variant.Strings("without"));
  const auto tasks = std::ranges::find(root.children, "task", &Node::key);
  std::vector<std::string> names;
  if (tasks != root.children.end()) {
    for (const Node& task : tasks->children) names.push_back(NameIn(task));
  }
  for (const std::string& name : dropped) {
    if (std::ranges::count(names, name) == 0) {
      return variant.Find("without")->Error(Unknown("task", name, names));
    }
    std::erase_if(tasks->children, [&](const Node& task) { return NameIn(task) == name; });
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<VariantDocument>> ExpandVariants(
    const Node& root, const std::vector<std::string>& workload_keys) {
  const auto keep_only = [](Node& table, const std::vector<std::string>& keys) {
    std::erase_if(table.children,
                  [&](const Node& member) { return std::ranges::count(keys, member.key) == 0; });
  };
  std::vector<std::string> keys{"name", "from", "fresh", "without"};
  keys.insert(keys.end(), workload_keys.begin(), workload_keys.end());

  PS_ASSIGN_OR_RETURN(const std::vector<Node> tables, root.Tables("variant"));
  std::vector<VariantDocument> variants;
  std::vector<std::string> names;
  for (const Node& table : tables) {
    PS_RETURN_IF_ERROR(table.CheckKeys(keys));
    VariantDocument variant{NameIn(table), root};
    if (variant.name.empty() || std::ranges::count(names, variant.name) > 0) {
      return table.Error("this variant needs a name of its own");
    }
    if (names.size() == kMostVariants)
      return table.Error("the limit is ", kMostVariants, " variants");
    if (const Node* from = table.Find("from")) {
      const auto earlier = std::ranges::find(variants, from->text, &VariantDocument::name);
      if (earlier == variants.end())
        return from->Error(Unknown("earlier variant", from->text, names));
      variant.root = earlier->root;
    }
    bool fresh = false;
    PS_RETURN_IF_ERROR(table.Get("fresh", fresh));
    keep_only(variant.root,
              fresh ? std::vector<std::string>{"machine", "tunables", "hz", "seed", "cpusched"}
                    : workload_keys);
    MarkInherited(variant.root);
    PS_RETURN_IF_ERROR(DropTasks(table, variant.root));
    Node changes = table;
    keep_only(changes, workload_keys);
    Overlay(variant.root, changes);
    variant.root.line = table.line;
    names.push_back(variant.name);
    variants.push_back(std::move(variant));
  }
  return variants;
}

}  // namespace plugsched
