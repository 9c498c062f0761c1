#include "sizing/settings/annotations.hpp"

#include <algorithm>

#include "kube/api/pod_patch.hpp"
#include "kube/api/policy_vpa.hpp"
#include "kube/base/nearest.hpp"
#include "kube/base/readable.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::sizing {
namespace {

using Input = VpaAnnotation::Input;

constexpr std::string_view estimator_annotation = "plumb.vpa/estimator";

/// Escapes a user's text and limits its length.
std::string quoted_input(std::string_view text) {
  constexpr std::size_t longest = 80;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

Result<> read_paused(const Input& input, VpaSettings& settings) {
  const auto pause = kube::decode_pause(input.all, kube::Pause::Cause::vpa);
  if (pause) settings.pause = pause;
  if (!pause || pause->until || input.value == "true" || input.value == "True") return {};
  return fail(R"({} is not "true" or "false", so updates are paused)", quoted_input(input.value));
}

Result<> read_pin(const Input& input, VpaSettings& settings) {
  auto pin = kube::parse_pin(input.value);
  if (pin) {
    settings.pin = std::move(*pin);
    return {};
  }
  settings.pause = kube::Pause{kube::Pause::Cause::unreadable_pin};
  return fail("it cannot be read ({}), so updates are paused; use plumb pin to set it",
              pin.error().message.substr(0, 200));
}

Result<> read_forget_time(const Input& input, VpaSettings& settings) {
  if (const auto time = kube::parse_time(kube::trim(input.value)).value_or(std::nullopt)) {
    settings.recommender.forget_before = std::chrono::floor<std::chrono::seconds>(*time);
    return {};
  }
  return fail("{} is not a time such as 2026-01-02T15:04:05Z, so it has no effect",
              quoted_input(input.value));
}

Result<> read_estimator(const Input& input, VpaSettings& settings) {
  const auto named = estimator_named(input.value);
  settings.recommender.estimator = named.value_or(Estimator::histogram);
  if (named) return {};
  return fail("{} is not an estimator, so histogram is used; set the annotation {} to {}",
              quoted_input(input.value), estimator_annotation, fmt::join(estimator_names, " or "));
}

Result<> read_proportional(const Input& input, VpaSettings& settings) {
  settings.recommender.learns_rule = kube::trim(input.value) == "learn";
  if (settings.recommender.learns_rule) return {};
  const auto& rules = settings.recommender.proportional_rules = parse_rules(input.value);
  return rules ? Result<>{} : fail(rules.error());
}

template <Duration DecreaseRules::* Wait>
Result<> read_wait(const Input& input, VpaSettings& settings) {
  const auto span = kube::parse_duration(kube::trim(input.value));
  if (!span || *span < 0s || *span > 24h * 365) {
    return fail("{} is not a duration from 0s to 8760h, such as 90m or 48h, so {} is used",
                quoted_input(input.value), kube::readable(settings.decreases.*Wait));
  }
  settings.decreases.*Wait = *span;
  return {};
}

/// `3Gi`, or `75%` of the memory limit.
std::optional<kube::Heap> heap_from(std::string_view text) {
  const bool is_share = text.ends_with('%');
  const auto quantity = kube::Quantity::parse(text.substr(0, text.size() - (is_share ? 1 : 0)));
  if (!quantity || quantity->is_negative()) return std::nullopt;
  if (is_share) {
    if (quantity->units() > 100) return std::nullopt;
    return kube::Heap{.share_of_limit = static_cast<float>(quantity->milli()) / 100'000,
                      .follows_limit = true};
  }
  // To Kubernetes, a JVM's `512m` is half a byte.
  constexpr Amount least{1 << 20};
  const Amount bytes{std::min(quantity->units(), largest_estimate.value)};
  return quantity->is_zero() || bytes >= least ? std::optional{kube::Heap{bytes}} : std::nullopt;
}

Result<> read_heaps(const Input& input, VpaSettings& settings) {
  Result<> outcome;
  for (const auto item : kube::split(input.value, ",")) {
    if (kube::trim(item).empty()) continue;
    const auto sides = kube::split(item, "=");
    const auto heap = sides.size() == 2 ? heap_from(kube::trim(sides[1])) : std::nullopt;
    auto& heaps = settings.decreases.heaps;
    if (heap && !kube::trim(sides[0]).empty() && heaps.size() < kube::most_containers) {
      heaps[Name{kube::trim(sides[0])}] = *heap;
    } else if (outcome) {
      outcome = fail("{} is not CONTAINER=SIZE, such as app=3Gi or app=75%, so it has no effect",
                     quoted_input(kube::trim(item)));
    }
  }
  return outcome;
}

Result<> read_hpa_mode(const Input& input, VpaSettings& settings) {
  const auto* const named = std::ranges::find(hpa_mode_names, kube::trim(input.value));
  if (named == hpa_mode_names.end()) {
    return fail("{} is not one of {}, so {} is used", quoted_input(input.value),
                fmt::join(hpa_mode_names, ", "),
                hpa_mode_names.at(static_cast<std::size_t>(settings.hpa_mode)));
  }
  settings.hpa_mode = static_cast<HpaMode>(named - hpa_mode_names.begin());
  return {};
}

Result<> read_limits(const Input& input, VpaSettings& settings) {
  const auto rules = parse_limit_rules(input.value);
  if (!rules) return fail("{}, so limits keep their ratio", rules.error().message);
  settings.limits = *rules;
  return {};
}

Result<> read_windows(const Input& input, VpaSettings& settings) {
  if (kube::trim(input.value).empty()) return {};
  const auto windows = DecreaseWindows::parse(input.value);
  settings.decreases.windows = windows.value_or(DecreaseWindows{});
  if (windows && !windows->windows.empty()) return {};
  return fail("{}, so nothing is lowered", windows ? "it has no window" : windows.error().message);
}

Result<> read_rounding(const Input& input, VpaSettings& settings) {
  settings.recommender.rounds_memory = input.value == "true";
  if (input.value == "true" || input.value == "false") return {};
  return fail(R"({} is not "true" or "false", so memory is not rounded)",
              quoted_input(input.value));
}

Result<> read_policy_name(const Input& input, VpaSettings&) {
  if (input.value != kube::policy_opt_out) return {};
  return fail("none has no effect on a VPA; set it on the workload or on the namespace");
}

/// It only tells people where a setting came from.
Result<> read_origin(const Input&, VpaSettings&) { return {}; }

Result<> read_whole_cpus(const Input& input, VpaSettings& settings) {
  if (input.value == "true" && input.flags.allows_whole_cpus)
    settings.recommender.whole_cpu_containers.emplace_back(input.container);
  if (input.value == "true" || input.value == "false") return {};
  return fail(R"({} is not "true" or "false", so CPU is not rounded)", quoted_input(input.value));
}

Result<> read_injected_fault(const Input& input, VpaSettings& settings) {
  if (input.value.empty()) return {};
  if (input.value != "recommender" && input.value != "updater") {
    return fail(R"({} is not "recommender" or "updater", so it has no effect)",
                quoted_input(input.value));
  }
  if (!input.flags.allows_fault_injection)
    return fail("has no effect unless the {} runs with --allow-fault-injection", input.value);
  settings.injected_fault = input.value == "updater" ? Author::updater : Author::recommender;
  return {};
}

constexpr auto annotation_table = std::to_array<VpaAnnotation>({
    {kube::pause_keys.paused, read_paused},
    {kube::pause_keys.record, read_origin},
    {kube::pin_annotation, read_pin},
    {kube::forget_annotation, read_forget_time},
    {kube::last_command_annotation, read_origin},
    {estimator_annotation, read_estimator, OnBadValue::warn_with_own_condition},
    {kube::proportional_annotation, read_proportional, OnBadValue::refuse},
    {"plumb.vpa/min-history", read_wait<&DecreaseRules::min_history>},
    {"plumb.vpa/trial-duration", read_wait<&DecreaseRules::trial_duration>},
    {"plumb.vpa/heap", read_heaps},
    {"plumb.vpa/hpa", read_hpa_mode},
    {"plumb.vpa/limits", read_limits},
    {"plumb.vpa/decrease-windows", read_windows},
    {kube::round_memory_annotation, read_rounding},
    {kube::policy_key, read_policy_name},
    {kube::from_workload_annotation, read_origin},
    {kube::outside_percent_annotation, read_origin},
    {"plumb.vpa/inject-fault", read_injected_fault},
    {"vpa-post-processor.kubernetes.io/CONTAINER_integerCPU", read_whole_cpus},
});

/// Nothing if `key` is another annotation's. Otherwise the container that it names, if any.
std::optional<std::string_view> match_key(const VpaAnnotation& annotation, std::string_view key) {
  constexpr std::string_view placeholder = "CONTAINER";
  const auto at = annotation.key.find(placeholder);
  if (at == std::string_view::npos)
    return key == annotation.key ? std::optional{std::string_view{}} : std::nullopt;
  const auto suffix = annotation.key.substr(at + placeholder.size());
  if (!key.starts_with(annotation.key.substr(0, at)) || !key.substr(at).ends_with(suffix))
    return std::nullopt;
  return key.substr(at, key.size() - at - suffix.size());
}

/// Nothing for a key that may belong to another program.
std::optional<std::string> describe_unknown_key(std::string_view key) {
  if (key.starts_with(kube::post_processor_prefix)) return std::nullopt;
  // With their common prefix, all keys would look alike.
  std::vector<std::string_view> names;
  for (const auto& known : annotation_table) {
    if (known.key.starts_with(kube::annotation_prefix))
      names.push_back(known.key.substr(kube::annotation_prefix.size()));
  }
  if (const auto meant = kube::nearest(key.substr(key.find('/') + 1), names)) {
    return fmt::format(R"(unknown annotation, which has no effect; did you mean "{}{}"?)",
                       kube::annotation_prefix, *meant);
  }
  if (!key.starts_with(kube::annotation_prefix)) return std::nullopt;
  return "unknown annotation, which has no effect; see annotations-conditions-events.md";
}

}  // namespace

std::span<const VpaAnnotation> vpa_annotations() { return annotation_table; }

VpaSettings read_annotations(const kube::StringMap& annotations, const VpaFlags& flags) {
  constexpr std::size_t most_problems = 16;
  VpaSettings settings{.recommender = {.estimator = flags.default_estimator},
                       .decreases = {flags.decreases},
                       .hpa_mode = flags.default_hpa_mode};
  auto& problems = settings.problems;
  for (std::string_view key; const auto& [name, value] : annotations) {
    // The JSON of a review can repeat a key.
    if (std::exchange(key, name.view()) == name.view()) continue;
    const auto* const known = std::ranges::find_if(
        annotation_table, [&](const auto& one) { return match_key(one, key).has_value(); });
    const bool has_room = problems.size() < most_problems;
    if (known == annotation_table.end()) {
      if (auto message = has_room ? describe_unknown_key(key) : std::nullopt)
        problems.push_back({name, std::move(*message), true});
      continue;
    }
    const auto read =
        known->read({value.view(), *match_key(*known, key), flags, annotations}, settings);
    if (!read && (has_room || known->on_bad_value != OnBadValue::warn))
      problems.push_back({name, read.error().message, false, known->on_bad_value});
  }
  return settings;
}

std::string field_path_of(const AnnotationProblem& problem) {
  const auto key = problem.key.view();
  const auto escaped = quoted_input(key);
  return fmt::format("metadata.annotations[{}]", escaped.size() == key.size() + 2 ? key : escaped);
}

std::vector<kube::Condition> annotation_conditions(const VpaSettings& settings) {
  constexpr std::size_t most_described = 3;
  std::vector<kube::Condition> conditions;
  std::vector<std::string> described;
  std::string_view reason;
  for (const auto& problem : settings.problems) {
    if (problem.key == estimator_annotation) {
      conditions.push_back(condition("UnknownEstimator", true, "UsingHistogram", problem.message));
    }
    if (problem.handling != OnBadValue::warn) continue;
    if (reason.empty()) reason = problem.is_unknown_key ? "UnknownAnnotation" : "InvalidValue";
    described.push_back(fmt::format("{}: {}", field_path_of(problem), problem.message));
  }
  if (described.empty()) return conditions;
  if (described.size() > most_described) {
    described.resize(most_described);
    described.emplace_back("more annotations are invalid");
  }
  conditions.push_back(
      condition("InvalidAnnotation", true, reason, fmt::to_string(fmt::join(described, " | "))));
  return conditions;
}

}  // namespace plumb::sizing
