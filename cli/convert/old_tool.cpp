// Makes one VPA for each workload that copies of an old tool size.

#include "cli/convert/old_tool.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "cli/convert/installation.hpp"
#include "kube/base/valid_names.hpp"
#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::cli::convert {
namespace {

constexpr std::size_t most_copies = 10'000;
constexpr std::size_t most_notes = 200;

/// What is printed must be what the webhook accepts.
void put_in_order(sizing::RuleSet& rules) {
  std::ranges::sort(rules, {}, [](const sizing::ContainerRule& one) {
    return std::tie(one.container, one.resource);
  });
  if (const auto read = sizing::parse_rules(print_rules(rules)); !read)
    throw Unconvertible("its rule would be refused: {}", read.error().message);
}

sizing::RuleSet rules_for(const Name& container, sizing::RuleSet rules) {
  std::erase_if(rules, [&](const auto& rule) { return rule.container != container; });
  return rules;
}

/// A VPA has the name of its workload, so a second one for it would replace the first.
void join(Conversion& first, const Conversion& second) {
  if (first.kind != second.kind) {
    throw Unconvertible("the VPA for the {} {} has that name; convert the two separately",
                        first.kind, first.target.name);
  }
  if (first.is_dry_run != second.is_dry_run)
    throw Unconvertible("another copy sizes {}, and only one has --dry-run", first.target.name);
  auto rules = first.rules;
  for (const auto& rule : second.rules) {
    const auto existing = rules_for(rule.container, first.rules);
    if (existing.empty()) {
      rules.push_back(rule);
    } else if (existing != rules_for(rule.container, second.rules)) {
      throw Unconvertible("an earlier copy gives the container {} of {} other amounts",
                          rule.container, first.target.name);
    }
  }
  put_in_order(rules);
  first.rules = std::move(rules);
  first.is_incomplete = first.is_incomplete || second.is_incomplete;
  std::ranges::copy(second.keep_limits, std::back_inserter(first.keep_limits));
  std::ranges::copy(second.notes, std::back_inserter(first.notes));
}

void drop_repeats(std::vector<std::string>& notes) {
  std::set<std::string> seen;
  std::erase_if(notes, [&](const std::string& note) { return !seen.insert(note).second; });
}

class Converter {
 public:
  Converter(const OldTool& tool, const Manifests& manifests, const TextByName& given)
      : tool_(tool), manifests_(manifests), finder_(tool, manifests, given) {}

  void convert_containers() {
    std::size_t copies = 0;
    for (const auto& host : manifests_.workloads()) {
      // Its controller has the settings of today, where an old ReplicaSet has those of its time.
      const auto& owner = host.controller;
      if (owner && manifests_.workload(owner->kind.view(), {host.key.ns, owner->name})) continue;
      for (const auto& container : host.containers) {
        if (!finder_.runs_tool(container)) continue;
        if (++copies > most_copies) {
          all_.emplace_back(fail("over {} containers run {}; convert the rest separately",
                                 most_copies, tool_.name));
          return;
        }
        attempt(fmt::format("the container {:.253} of the {:.63} {:.253}", container.name,
                            host.kind, host.key.name.view()),
                [&] { return convert(host, container); });
      }
    }
  }

  void convert_flags() {
    attempt(tool_.name, [&] {
      auto conversion = finish(finder_.from_flags());
      conversion.note("Stop {}, or it will go on rewriting {}.", tool_.name,
                      conversion.target.name);
      return conversion;
    });
  }

  bool has_results() const { return !all_.empty(); }

  std::vector<Result<Conversion>> results() && {
    for (auto& one : all_) {
      if (one) drop_repeats(one->notes);
    }
    return std::move(all_);
  }

 private:
  template <class Convert>
  void attempt(std::string_view what, const Convert& make) try {
    auto conversion = make();
    const auto [place, is_new] = places_.emplace(conversion.target, all_.size());
    if (is_new) {
      all_.emplace_back(std::move(conversion));
    } else {
      join(*all_[place->second], conversion);
    }
  } catch (const Unconvertible& refusal) {
    all_.emplace_back(fail("cannot convert {}: {:.2000}", what, refusal.what()));
  }

  Conversion convert(const ManifestWorkload& host, const ManifestContainer& container) {
    auto conversion = finish(finder_.in_container(host, container));
    conversion.note(
        "Remove the container {:.253} from the {:.63} {:.253}, or it will go on rewriting {}.",
        container.name, host.kind, host.key.name.view(), conversion.target.name);
    return conversion;
  }

  Conversion finish(const Installation& found) const {
    auto conversion = tool_.convert(found, manifests_);
    const auto& [ns, name] = conversion.target;
    if (!kube::is_object_name(name.view())) throw Unconvertible("{:?} is not a name", name.view());
    if (!ns.empty() && !kube::is_object_name(ns.view()))
      throw Unconvertible("--namespace: {:?} is not a name", ns.view());
    if (conversion.notes.size() > most_notes)
      throw Unconvertible("over {} of its settings do not carry over", most_notes);
    conversion.is_incomplete = found.is_incomplete;
    if (!found.remark.empty()) conversion.notes.push_back(found.remark);
    if (conversion.rules.empty()) {
      throw Unconvertible("it sets neither cpu nor memory{}{}",
                          conversion.notes.empty() ? "" : ". ", fmt::join(conversion.notes, " "));
    }
    check_rules(conversion);
    note_running_flags(found, conversion);
    return conversion;
  }

  void check_rules(Conversion& conversion) const {
    const auto* const target = manifests_.workload(conversion.kind, conversion.target);
    std::vector<std::string_view> real;
    if (target) {
      for (const auto& one : target->containers) real.push_back(one.name);
    }
    for (const auto& rule : conversion.rules) {
      const auto name = rule.container.view();
      if (!kube::is_object_name(name))
        throw Unconvertible("{:?} is not the name of a container", name);
      if (target && std::ranges::count(real, name) == 0) {
        throw Unconvertible("{} has no container {}, only {}", target->key.name, name,
                            fmt::join(real, ", "));
      }
    }
    put_in_order(conversion.rules);
  }

  void note_running_flags(const Installation& found, Conversion& conversion) const {
    std::vector<std::string> dropped;
    for (const auto& [name, value] : found.flags) {
      if (name != "namespace" &&
          std::ranges::count(tool_.sizing_flags, name, &OldTool::Flag::name) == 0)
        dropped.push_back("--" + name);
    }
    if (!dropped.empty()) conversion.note("No longer needed: {}.", fmt::join(dropped, ", "));
  }

  const OldTool& tool_;
  const Manifests& manifests_;
  InstallationFinder finder_;
  std::vector<Result<Conversion>> all_;
  std::map<kube::ObjectKey, std::size_t> places_;
};

}  // namespace

std::vector<Result<Conversion>> convert_all(const OldTool& tool, const Manifests& manifests,
                                            const TextByName& given) {
  Converter converter{tool, manifests, given};
  converter.convert_containers();
  // The file that could not be read may be the configuration that overrides the flags.
  if (!converter.has_results() && manifests.errors().empty()) {
    if (given.size() == given.count("namespace") && manifests.configurations().empty())
      return {fail("no container in the input runs {}, and none of its flags is given", tool.name)};
    converter.convert_flags();
  }
  return std::move(converter).results();
}

}  // namespace plumb::cli::convert
