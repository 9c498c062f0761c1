#include "cli/convert/old_tool.hpp"
#include "kube/base/json.hpp"
#include "kube/base/yaml.hpp"

namespace plumb::cli::convert {
namespace {

using sizing::ProportionalRule;

/// `base` and `extra` of one resource. Without a base it is not managed.
struct NannyAmounts {
  std::optional<kube::Quantity> base;
  std::optional<kube::Quantity> extra;
};

class NannyConverter {
 public:
  explicit NannyConverter(const Installation& installation) : given_(installation) {}

  Conversion run(const Manifests& manifests) && {
    if (!given_.has("deployment")) throw Unconvertible("--deployment is required");
    made_.kind = "Deployment";
    made_.target = {Name{given_.get<std::string>("namespace")},
                    Name{given_.get<std::string>("deployment")}};
    for (const auto resource : all_resources) {
      amounts_[resource] = {quantity_flag(name_of(resource)),
                            quantity_flag(fmt::format("extra-{}", name_of(resource)))};
    }
    if (given_.configuration) read_configuration(*given_.configuration);
    add_rules(shared_rule(), unit());
    if (quantity_flag("storage"))
      made_.note("--storage does not carry over: a VPA sizes only cpu and memory.");
    note_limits(manifests.workload(made_.kind, made_.target));
    return std::move(made_);
  }

 private:
  std::optional<kube::Quantity> quantity_flag(std::string_view flag) const {
    if (given_.get<std::string>(flag) == "MISSING") return std::nullopt;
    return given_.get<std::optional<kube::Quantity>>(flag);
  }

  sizing::Percent percent_flag(std::string_view flag, std::int64_t otherwise) const {
    const auto value = given_.get(flag, otherwise);
    if (value < 0 || value > 100) throw Unconvertible("--{}: must be from 0 to 100", flag);
    return {value};
  }

  bool flag_says(std::string_view flag, std::string_view word, std::string_view usual) const {
    const auto value = given_.get(flag, std::string{usual});
    if (value != word && value != usual)
      throw Unconvertible("--{}: must be {} or {}", flag, usual, word);
    return value == word;
  }

  void read_configuration(const std::string& text) {
    const auto read =
        kube::yaml_to_json(text, {.refuses_repeated_keys = true})
            .and_then([this](const std::string& json) {
              return kube::read_json(json, [this](const kube::Json& root) {
                for (const auto field : root.fields()) read_setting(field);
                if (!has_settings_ && !root["kind"] && root.fields().size() > 0)
                  root.reject(
                      "a document without a kind is read as the configuration, but this one has "
                      "none of baseCPU, cpuPerNode, baseMemory and memoryPerNode");
              });
            });
    if (!read) throw Unconvertible("NannyConfiguration: {}", read.error().message);
  }

  void read_setting(const kube::Json& field) {
    const std::map<std::string_view, std::optional<kube::Quantity>*> settings{
        {"baseCPU", &amounts_.cpu.base},
        {"cpuPerNode", &amounts_.cpu.extra},
        {"baseMemory", &amounts_.memory.base},
        {"memoryPerNode", &amounts_.memory.extra}};
    const auto key = field.key();
    const auto setting = settings.find(key);
    if (setting == settings.end()) {
      if (key != "apiVersion" && key != "kind")
        made_.note("{:?} is not a field of a NannyConfiguration, and is left out.", key);
      return;
    }
    has_settings_ = true;
    const auto json = field.dump();
    if (!field || json == R"("")" || json == R"("MISSING")") return;
    if (!json.starts_with('"')) {
      made_.note(
          "{} is a number without quotes, so addon-resizer ignored the whole configuration and "
          "used its flags. The VPA uses the configuration.",
          key);
    }
    auto& amount = *setting->second;
    if (json == R"("0")" && key.ends_with("PerNode")) {
      if (amount > kube::Quantity{})
        made_.note("{} is 0, which never cancelled the flag's {}, so that stays.", key, *amount);
      return;
    }
    amount = field.quantity();
  }

  /// Releases 2.x have offsets by default, and 1.8 has no such flags.
  bool has_offsets() const {
    const auto image = std::string_view{given_.image}.substr(0, given_.image.find('@'));
    const auto tag = image.substr(image.rfind(':') + 1);
    return given_.has("acceptance-offset") || given_.has("recommendation-offset") ||
           tag.starts_with("2.") || tag.starts_with("v2.");
  }

  ProportionalRule shared_rule() {
    ProportionalRule rule{.is_only_source = true, .tolerance = percent_flag("threshold", 0)};
    if (flag_says("estimator", "exponential", "linear"))
      rule.ladder = {.from = given_.get<std::int64_t>("minClusterSize", 16)};
    if (has_offsets()) {
      rule.band = {percent_flag("acceptance-offset", 20),
                   percent_flag("recommendation-offset", 10)};
      if (rule.band->aim > rule.band->accept)
        throw Unconvertible("--acceptance-offset must not be below --recommendation-offset");
      made_.note(
          "The first size is the smallest within --recommendation-offset, even for a pod that "
          "--acceptance-offset would have kept.");
    } else if (given_.image.empty() && !given_.has("threshold") && !given_.has("estimator")) {
      made_.note("The flags were read as release 1.8's. For 2.x, add --acceptance-offset=20.");
    }
    if (given_.get<Duration>("scale-up-delay") > 0s)
      made_.note("--scale-up-delay does not carry over: growth is applied within seconds.");
    if (const auto delay = given_.get<Duration>("scale-down-delay"); delay > 0s) {
      rule.shrink_after = delay;
      made_.note(
          "--scale-down-delay ran from the last resize; shrinkAfter runs from when the cluster "
          "became smaller.");
    } else {
      made_.note("Shrinking now waits for 15 quiet minutes; shrinkAfter changes that.");
    }
    return rule;
  }

  Unit unit() {
    const bool from_metrics = given_.get<bool>("use-metrics");
    if (!flag_says("scaling-mode", "container-proportional", "node-proportional")) {
      if (from_metrics) made_.note("--use-metrics is not needed: Plumb watches the nodes.");
      return Unit::node;
    }
    if (!from_metrics) return Unit::container;
    made_.note(
        "With --use-metrics it counted pods instead of containers, so the rule does too, but "
        "leaves out those that have finished.");
    return Unit::pod;
  }

  void add_rules(const ProportionalRule& shared, Unit unit) {
    const Name container{given_.get<std::string>("container", "pod-nanny")};
    for (const auto resource : all_resources) {
      const auto& [base, extra] = amounts_[resource];
      const bool grows = extra && !extra->is_zero();
      if (!base) {
        if (grows) made_.note("{} has no base, so it was not managed.", name_of(resource));
        continue;
      }
      auto rule = shared;
      rule.base = *base;
      if (grows) rule.terms[unit] = {*extra};
      made_.rules.push_back({container, resource, rule});
    }
  }

  void note_limits(const ManifestWorkload* target) {
    const auto has_equal_limit = [&](const sizing::ContainerRule& rule) {
      return target && std::ranges::any_of(target->containers, [&](const ManifestContainer& one) {
               const auto& limit = one.resources.limits[rule.resource];
               return rule.container == one.name && limit &&
                      one.resources.requests[rule.resource].value_or(*limit) == *limit;
             });
    };
    if (std::ranges::all_of(made_.rules, has_equal_limit)) return;
    made_.note(
        "addon-resizer set limits equal to requests. A VPA keeps the ratio that the pod template "
        "has, so make them equal there for the same limits.");
  }

  const Installation& given_;
  PerResource<NannyAmounts> amounts_;
  bool has_settings_ = false;
  Conversion made_;
};

}  // namespace

const OldTool& addon_resizer() {
  static const OldTool tool{
      .name = "addon-resizer",
      .program_names = {"addon-resizer", "pod_nanny"},
      .identifying_flags = {"-deployment", "-extra-memory"},
      .namespace_variable = "MY_POD_NAMESPACE",
      .configuration_flag = "config-dir",
      .configuration_file = "NannyConfiguration",
      .config_map_flag = "nanny-config-map-name",
      .sizing_flags = {{"deployment"},
                       {"container"},
                       {"cpu"},
                       {"extra-cpu"},
                       {"memory"},
                       {"extra-memory"},
                       {"storage"},
                       {"extra-storage"},
                       {"threshold"},
                       {"estimator"},
                       {"minClusterSize"},
                       {"scaling-mode"},
                       {"use-metrics", true},
                       {"scale-up-delay"},
                       {"scale-down-delay"},
                       {"acceptance-offset"},
                       {"recommendation-offset"},
                       {"config-dir"},
                       {"nanny-config-map-name"}},
      .running_flags = {{"pod"},
                        {"poll-period"},
                        {"run-on-control-plane", true},
                        {"leader-election-enable", true},
                        {"leader-election-lease-duration"},
                        {"leader-election-renew-deadline"},
                        {"leader-election-retry-period"},
                        {"healthcheck-address"},
                        {"expose-metrics", true},
                        {"address"}},
      .convert = [](const Installation& installation, const Manifests& manifests) {
        return NannyConverter{installation}.run(manifests);
      }};
  return tool;
}

}  // namespace plumb::cli::convert
