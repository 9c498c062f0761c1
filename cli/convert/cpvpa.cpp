#include <algorithm>

#include "cli/convert/old_tool.hpp"
#include "kube/base/json.hpp"
#include "kube/base/text.hpp"
#include "kube/base/yaml.hpp"

namespace plumb::cli::convert {
namespace {

using StepRules = PerResource<std::optional<sizing::ProportionalRule>>;

/// One container's part of a configuration.
struct StepEntry {
  StepRules requests;
  StepRules limits;
  std::vector<std::string> notes;
};

/// cpvpa rounds each quantity up to a thousandth before it adds them.
kube::Quantity read_step_amount(const kube::Json& field, std::string_view path, StepEntry& entry) {
  const auto exact = field.quantity().value_or(kube::Quantity{});
  if (exact.is_negative()) field.reject("must not be negative");
  if (exact.nanos() % 1'000'000 == 0) return exact;
  const auto rounded = kube::Quantity::from_milli(exact.milli());
  entry.notes.push_back(
      fmt::format("{}.{} is rounded up to {}, as cpvpa did.", path, field.key(), rounded));
  return rounded;
}

sizing::ProportionalRule read_step_rule(const kube::Json& json, std::string_view path,
                                        StepEntry& entry) {
  sizing::ProportionalRule rule{.is_only_source = true};
  kube::Quantity step;
  PerUnit<std::int64_t> per_step;
  for (const auto field : json.fields()) {
    const auto key = kube::lower_case(field.key());
    if (key == "base" || key == "step") {
      (key == "base" ? rule.base : step) = read_step_amount(field, path, entry);
    } else if (key == "max") {
      if (const auto max = read_step_amount(field, path, entry); !max.is_zero()) rule.max = max;
    } else if (key == "nodesperstep" || key == "coresperstep") {
      const auto count = field.integer().value_or(0);
      if (count < 0) field.reject("must not be negative");
      per_step[key == "nodesperstep" ? Unit::node : Unit::core] = count;
    } else {
      entry.notes.push_back(
          fmt::format("{}.{} had no effect, and is left out.", path, field.key()));
    }
  }
  for (const auto unit : all_units) {
    if (per_step[unit] > 0 && !step.is_zero()) rule.terms[unit] = {step, per_step[unit]};
  }
  rule.takes_largest = rule.terms[Unit::node] && rule.terms[Unit::core];
  return rule;
}

void read_step_side(const kube::Json& side, std::string_view container, StepRules& rules,
                    StepEntry& entry) {
  for (const auto field : side.fields()) {
    const auto path = fmt::format("{}.{}.{}", container, side.key(), field.key());
    const auto resource = resource_named(field.key());
    if (!resource) {
      entry.notes.push_back(path + " does not carry over: a VPA sizes only cpu and memory.");
      continue;
    }
    try {
      rules[*resource] = read_step_rule(field, path, entry);
    } catch (const kube::DecodeError& error) {
      throw kube::DecodeError{fmt::format("in {}: {}", path, error.what())};
    }
  }
}

StepEntry read_step_entry(const kube::Json& container) {
  StepEntry entry;
  for (const auto side : container.fields()) {
    const auto key = kube::lower_case(side.key());
    if (key == "requests" || key == "limits") {
      read_step_side(side, container.key(), key == "limits" ? entry.limits : entry.requests, entry);
    } else {
      entry.notes.push_back(
          fmt::format("{}.{} had no effect, and is left out.", container.key(), side.key()));
    }
  }
  return entry;
}

/// Each container in `text` replaces any earlier entry for that container.
void merge_configuration(std::map<Name, StepEntry>& entries, const std::string& text,
                         std::string_view what) {
  const auto read = kube::yaml_to_json(text, {.refuses_repeated_keys = true})
                        .and_then([&](const std::string& json) {
                          return kube::read_json(json, [&](const kube::Json& root) {
                            for (const auto container : root.fields())
                              entries[Name{container.key()}] = read_step_entry(container);
                          });
                        });
  if (!read) throw Unconvertible("{}: {}", what, read.error().message);
}

void add_step_entry(const Name& container, const StepEntry& entry, Conversion& made) {
  made.notes.insert(made.notes.end(), entry.notes.begin(), entry.notes.end());
  if (entry.limits == StepRules{}) made.keep_limits.push_back(container);
  for (const auto resource : all_resources) {
    const auto& request = entry.requests[resource];
    const auto& limit = entry.limits[resource];
    if (request && limit && request != limit) {
      throw Unconvertible(
          "the {} limit of {} has a formula of its own, and a VPA keeps a limit in the ratio to "
          "its request that the pod template has. Give both the same formula, or remove the "
          "limit's formula, and convert again",
          name_of(resource), container);
    }
    if (request || limit) made.rules.push_back({container, resource, request ? *request : *limit});
    if (limit) {
      made.note(
          "The {} limit of {} will keep the ratio to its request that the pod template has, so "
          "make the two equal there.{}",
          name_of(resource), container, request ? "" : " Its rule now sets the request.");
    } else if (request && entry.limits != StepRules{}) {
      made.note(
          "The {} limit of {} can no longer be set separately from its request: it will keep the "
          "ratio that the pod template has.",
          name_of(resource), container);
    }
  }
}

Conversion convert_cpvpa(const Installation& given, const Manifests&) {
  const std::map<std::string_view, std::string> kinds{
      {"deployment", "Deployment"}, {"daemonset", "DaemonSet"}, {"replicaset", "ReplicaSet"}};
  const auto target = kube::lower_case(given.get<std::string>("target"));
  const auto parts = kube::split(target, "/");
  if (parts.size() != 2 || !kinds.contains(parts[0]))
    throw Unconvertible("--target must be deployment/NAME, daemonset/NAME or replicaset/NAME");
  Conversion made{kinds.at(parts[0]), {Name{given.get<std::string>("namespace")}, Name{parts[1]}}};

  std::map<Name, StepEntry> entries;
  merge_configuration(entries, given.get<std::string>("default-config"), "--default-config");
  merge_configuration(entries, given.configuration.value_or(""), "the configuration");
  for (const auto& [container, entry] : entries) add_step_entry(container, entry, made);
  if (entries.empty()) return made;
  made.note("Shrinking now waits for 15 quiet minutes; shrinkAfter changes that.");
  made.is_dry_run = given.get<bool>("dry-run");
  if (made.is_dry_run)
    made.note("It ran with --dry-run, so updateMode is Off. InPlaceOrRecreate applies the sizes.");
  return made;
}

}  // namespace

const OldTool& cpvpa() {
  static const OldTool tool{
      .name = "cpvpa",
      .program_names = {"cpvpa", "cluster-proportional-vertical-autoscaler"},
      .identifying_flags = {"-target", "-default-config"},
      .namespace_variable = "MY_NAMESPACE",
      .configuration_flag = "config-file",
      .sizing_flags = {{"target"}, {"default-config"}, {"config-file"}, {"dry-run", true}},
      .running_flags = {{"poll-period-seconds"}},
      .convert = convert_cpvpa};
  return tool;
}

}  // namespace plumb::cli::convert
