#include "cli/explain/explanation.hpp"

#include "cli/explain/subject.hpp"
#include "sizing/status/status.hpp"

namespace plumb::cli::explain {
namespace {

bool is_unread(const Evidence& evidence, const kube::Kind* kind) {
  return kind && std::ranges::count(evidence.gaps, kind, &Gap::kind) > 0;
}

/// A target that the caller may not read must not be reported as missing.
void excuse_unread_target(Evidence& evidence) {
  const auto& vpa = *evidence.view->vpa;
  if (!vpa.spec.target || !vpa.defect.empty()) return;
  const auto* const kind = kube::builtin_kind(*vpa.spec.target);
  const auto is_of_a_scale = [](const Gap& gap) {
    return gap.missing && gap.missing->resource.ends_with("/scale");
  };
  if (kind ? !is_unread(evidence, kind) : std::ranges::none_of(evidence.gaps, is_of_a_scale))
    return;
  auto view = *evidence.view;
  view.problem = {};
  evidence.view = std::make_shared<const sizing::VpaView>(std::move(view));
}

/// The status comes first, since the controller may see more than the caller.
void remark_on_conditions(const Evidence& evidence, const std::vector<kube::Condition>& worked_out,
                          std::vector<Remark>& remarks) {
  const auto add = [&](const kube::Condition& condition) {
    const bool is_told_elsewhere = condition.type == "RecommendationProvided" ||
                                   condition.type == sizing::update_held_condition;
    if (condition.status != "True" || is_told_elsewhere) return;
    if (std::ranges::count(remarks, condition.type.view(), &Remark::kind) > 0) return;
    remarks.push_back({condition.type.str(), condition.message.str()});
  };
  std::ranges::for_each(evidence.view->vpa->status.conditions, add);
  for (const auto& condition : worked_out) {
    const bool is_for_want_of_sight =
        condition.reason == "ClusterSizeUnknown" ||
        (condition.type == "NoPodsMatched" && std::ranges::any_of(evidence.gaps, &Gap::hides_pods));
    if (!is_for_want_of_sight) add(condition);
  }
}

void remark_on_target(const Evidence& evidence, std::vector<Remark>& remarks) {
  const auto& target = evidence.view->vpa->spec.target;
  if (!target || evidence.view->problem.empty()) return;
  if (std::ranges::count(evidence.workloads, *target) > 0) return;
  const auto meant = nearest_workload(target->kind.view(), target->name.view(), evidence.workloads);
  if (!meant) return;
  remarks.push_back(
      {"MistypedTarget",
       fmt::format("did you mean {}? Its targetRef is {{apiVersion: {}, kind: {}, name: {}}}",
                   *meant, kube::builtin_kind(*meant)->api_version(), meant->kind, meant->name)});
}

void remark_on_recommender(const kube::Vpa& vpa, std::vector<Remark>& remarks) {
  const bool is_default = sizing::Scope{}.recommends_for(vpa);
  const auto who = is_default ? "a recommender"
                              : fmt::format("the recommender {}", vpa.spec.recommenders.front());
  if (!sizing::has_part_by(vpa.status, sizing::Author::recommender) &&
      vpa.recommendation().empty()) {
    remarks.push_back({"NoStatus", fmt::format("nothing has written a status; check with plumb "
                                               "doctor that {} runs and covers this namespace",
                                               who)});
  } else if (vpa.status.observed_generation.value_or(vpa.meta.generation) < vpa.meta.generation) {
    remarks.push_back(
        {"StatusOutdated",
         fmt::format("the status is for an earlier spec; if that lasts, check that {} runs", who)});
  } else if (!is_default) {
    remarks.push_back({"NamedRecommender",
                       fmt::format("the status is from {}, and the steps shown are Plumb's", who)});
  }
}

}  // namespace

Explanation explain(Evidence evidence, const Settings& settings) {
  constexpr std::ptrdiff_t most_events = 5;
  excuse_unread_target(evidence);
  const auto& events = evidence.events;
  Explanation explanation{
      .vpa = evidence.view->vpa,
      .events = {events.end() - std::min(std::ssize(events), most_events), events.end()},
      .gaps = evidence.gaps,
      .now = evidence.now};
  const auto conditions = explain_containers(evidence, settings.recommender->rules, explanation);
  explain_pods(evidence, settings.updater->rules, explanation);
  remark_on_conditions(evidence, conditions, explanation.remarks);
  remark_on_unsized(evidence, explanation.remarks);
  remark_on_target(evidence, explanation.remarks);
  remark_on_recommender(*explanation.vpa, explanation.remarks);
  return explanation;
}

}  // namespace plumb::cli::explain
