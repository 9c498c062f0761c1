#include "cli/explain/explanation.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "cli/common/find_vpa.hpp"
#include "cli/common/table.hpp"
#include "cli/explain/chart.hpp"
#include "kube/base/scanner.hpp"
#include "sizing/status/status.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::cli::explain {
namespace {

using kube::UpdateMode;
using objects::UpdateCase;
using testing::HasSubstr;

std::string printed(Inputs inputs, std::size_t columns = 300) {
  Settings settings;
  settings.recommender.emplace().rules.oom_floor_lasts = 24h;
  settings.updater.emplace();
  std::ostringstream out;
  Console console{out, out, {.columns = columns}};
  print_text(explain(std::move(inputs), settings), console);
  return out.str();
}

std::string explained(sizing::VpaView view, Time now, std::vector<VpaEvent> events = {}) {
  return printed(
      {.view = objects::shared(std::move(view)), .events = std::move(events), .now = now});
}

TEST(Explain, SaysOfEveryPodWhatHappensNext) {
  const std::vector<std::pair<std::function<void(UpdateCase&)>, std::string>> cases{
      {[](auto&) {}, "100m → 200m   100Mi → 200Mi   evict: a request is outside the bounds"},
      {[](auto&) {}, "Held: ToleranceUsed (1 pod, worked out here, and not in the status)"},
      {[](auto& it) { it.vpa.spec.stated_mode = UpdateMode::in_place_or_recreate; },
       "resize in place: "},
      {[](auto& it) { it.vpa.spec.stated_mode = UpdateMode::initial; }, "nothing: mode Initial"},
      {[](auto& it) { it.vpa.spec.stated_mode = UpdateMode::off; }, "nothing: mode Off"},
      {[](auto& it) { it.group.controlled_by = Name{"older"}; }, "nothing: the VPA older sizes it"},
      {[](auto& it) { it.pods[0].meta.deleting = true; }, "nothing: it is terminating"},
      {[](auto& it) { it.vpa.status.recommendation.reset(); }, "there is no recommendation yet"},
      {[](auto& it) { it.recommend("100m/100Mi"); }, "nothing: it has its size"},
      {[](auto& it) { it.recommend("105m/100Mi", "50m/50Mi", "1/1Gi"); },
       "the change is under 10%"},
      {[](auto& it) {
         it.recommend("200m/100Mi", "50m/50Mi", "1/1Gi");
         it.now += 9h;
       },
       "in 3h: within the bounds, a pod is kept until it has run for 12h"},
      {[](auto& it) {
         it.pods[0].containers.edit()[0].applied->limits = objects::amounts("150m/1Gi");
         it.vpa.spec.policies = {{.container = Name{"*"}, .requests_only = true}};
       },
       "app: cpu capped to container limit"},
  };
  for (const auto& [arrange, words] : cases) {
    UpdateCase it;
    it.deploy(2);
    arrange(it);
    EXPECT_THAT(explained(it.view(), it.now), HasSubstr(words));
  }
}

TEST(Explain, NamesTheSourceOfEachSetting) {
  UpdateCase it;
  it.deploy(2, UpdateMode::off);
  it.vpa.policy_label = Name{"prod"};
  it.vpa.spec.target = {Name{"apps"}, Name{"Deployment"}, Name{"web"}};
  it.vpa.annotations = {{"plumb.vpa/from-workload", "plumb.vpa/hpa"},
                        {"plumb.vpa/hpa", "yield"},
                        {"plumb.vpa/limits", "cpu=None"},
                        {"plumb.vpa/outside-percent", "20"},
                        {"plumb.vpa/paused", "true"},
                        {"plumb.vpa/policy", "prod"}};
  const auto text = explained(it.view(), it.now);
  for (const auto* row :
       {"updateMode +SizingPolicy prod +Off, because the workload is not among the 20% that act",
        "plumb.vpa/limits +SizingPolicy prod +cpu=None",
        "plumb.vpa/hpa +annotation on Deployment/web +yield .invalid.",
        "plumb.vpa/paused +the VPA +true", "plumb.vpa/estimator +default +histogram"}) {
    EXPECT_THAT(text, testing::ContainsRegex(row));
  }
}

TEST(Explain, SaysWhyAnythingIsNotSizedOrNotResized) {
  using enum kube::ContainerRole;
  const auto with = [](const kube::Container& container) {
    return [=](UpdateCase& it) { it.pods[0].containers.edit().push_back(container); };
  };
  const std::vector<std::pair<std::function<void(UpdateCase&)>, std::string>> cases{
      {with({.name = Name{"x"}, .role = init}), "container x is not sized: init containers"},
      {with({.name = Name{"x"}, .role = sidecar}), "x is not sized: no container policy names"},
      {with({.name = Name{"x"}, .is_injected = true}), "x is not sized: a webhook injects it"},
      {with({.name = Name{"x"}}), "x is not sized: it has no recommendation yet"},
      {[](auto& it) { it.vpa.spec.policies = {{.container = Name{"*"}, .off = true}}; },
       "app is not sized: its container policy"},
      {[](auto& it) { it.vpa.spec.policies = {{.container = Name{"*"}, .controlled = {true}}}; },
       "the memory of container app is not sized: controlledResources"},
      {[](auto& it) { it.recommend("/1Gi"); }, "the cpu of container app is not sized"},
      {[](auto& it) {
         it.vpa.spec.stated_mode = UpdateMode::initial;
         it.pods[1].pod_level = objects::shared(objects::requirements("150m"));
       },
       "a new pod would not be sized: the cpu request"},
      {[](auto& it) {
         it.vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
         it.pods[0].containers = {kube::Container{Name{"app"}}};
       },
       "evict: a request is outside the bounds, and the API server would refuse the resize"}};
  for (const auto& [arrange, words] : cases) {
    UpdateCase it;
    it.deploy(2);
    EXPECT_THAT(explained(it.view(), it.now), testing::Not(HasSubstr("NotSized")));
    arrange(it);
    EXPECT_THAT(explained(it.view(), it.now), HasSubstr(words));
  }
}

TEST(Explain, PromisesAnInjectedContainerANewSizeOnlyInAResize) {
  UpdateCase it;
  it.deploy(2);
  it.vpa.status.recommendation->push_back({Name{"agent"}, objects::amounts("25m")});
  it.pods[0].containers.edit().push_back(
      {.name = Name{"agent"}, .spec = objects::requirements("500m"), .is_injected = true});
  EXPECT_THAT(explained(it.view(), it.now), testing::Not(HasSubstr("500m → 25m")));
  it.vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  EXPECT_THAT(explained(it.view(), it.now), HasSubstr("500m → 25m"));
}

TEST(Explain, AHoldThatOnlyTheLeaderKnowsStopsEveryPodThatWouldGo) {
  UpdateCase it;
  it.deploy(4);
  it.vpa.status.conditions = {
      sizing::condition("UpdateHeld", true, "PodDisruptionBudget", "no; loosen it")};
  const auto text = explained(it.view(), it.now);
  EXPECT_THAT(text, HasSubstr("Held: PodDisruptionBudget (4 pods, in the status)\n"
                              "  Cause:  no\n  Remedy: loosen it\n"));
  EXPECT_THAT(text, testing::Not(HasSubstr("ToleranceUsed")));
}

TEST(Explain, AHoldInAnEventCountsUntilAPodIsUpdatedOrNoneNeedsIt) {
  UpdateCase it;
  it.deploy(2);
  const VpaEvent hold{it.now - 5min, "WebhookUnavailable", "it is down; mend it"};
  EXPECT_THAT(explained(it.view(), it.now, {hold}),
              HasSubstr("Held: WebhookUnavailable (2 pods, in an event 5m ago)"));
  EXPECT_THAT(explained(it.view(), it.now, {hold, {it.now, "EvictedPod"}}),
              testing::Not(HasSubstr("Held: WebhookUnavailable")));
  it.recommend("100m/100Mi");
  EXPECT_THAT(explained(it.view(), it.now, {hold}), testing::Not(HasSubstr("Held:")));
}

TEST(Explain, ShowsAnOomBumpFromTheCheckpointAndSaysIfTheStatusDiffers) {
  objects::HistoryCase past;
  past.run("p0");
  past.observe();
  past.use("p0", "500m/500Mi");
  past.observe({past.oom("p0", objects::mebibytes(1000))});
  past.save();

  UpdateCase it;
  it.deploy(1);
  auto view = it.view();
  view.checkpoints = {past.stored.begin()->second};
  const auto text = explained(view, it.now + 3min);
  EXPECT_THAT(text, HasSubstr("counts as a peak of 1"));
  EXPECT_THAT(text, HasSubstr("the cpu target of app is 200m in the status but 587m here"));
  EXPECT_THAT(text, HasSubstr("the checkpoint of 3m ago"));
}

TEST(Explain, ShowsThePodThatWasAskedAboutHoweverManyThereAre) {
  UpdateCase it;
  it.deploy(30);
  const auto view = objects::shared(it.view());
  for (const auto& pod : it.pods) {
    const auto& name = pod.meta.key.name;
    EXPECT_THAT(printed({.view = view, .now = it.now, .asked_pod = name}),
                HasSubstr(fmt::format("NEXT\n{} ", name)));
  }
}

TEST(Explain, TheChartAndTheStepsFitTheScreen) {
  objects::HistoryCase past;
  past.run("p0");
  past.observe();
  past.use("p0", "500m/500Mi");
  past.save();
  UpdateCase it;
  it.deploy(1);
  auto view = it.view();
  view.checkpoints = {past.stored.begin()->second};
  for (const std::size_t columns : {50U, 80U, 100U}) {
    const auto text = printed({.view = objects::shared(view), .now = it.now}, columns);
    const auto start = text.find("Container");
    const auto steps = text.substr(start, text.find("POD") - start);
    EXPECT_THAT(steps, HasSubstr("R request, T target"));
    for (const auto line : kube::split(steps, "\n")) EXPECT_LE(width_of(line), columns) << line;
  }
}

TEST(Chart, TakesInTheRequestAndTheTargetAndKeepsARarePeak) {
  const auto at = [](std::size_t bucket) {
    return kube::quantity_of(Resource::cpu,
                             {sizing::bucket_start(Resource::cpu, bucket).value + 1});
  };
  const std::vector<kube::SavedHistogram::Bucket> usage{{20, 10'000}, {21, 5'000}, {29, 1}};
  const auto chart = draw_chart(Resource::cpu, usage, at(10), at(22));
  EXPECT_EQ(chart.bars, "····················██▄▄··············▁▁");
  EXPECT_EQ(chart.marks, " R                       T              ");
  const std::vector<kube::SavedHistogram::Bucket> widest{{0, 1}, {175, 1}};
  EXPECT_EQ(draw_chart(Resource::cpu, widest, at(175), at(175)).marks.back(), '=');
}

TEST(ResourceArg, IsReadAsKubectlWould) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"web"}, "/web"},
      {{"vpa/web"}, "/web"},
      {{"deploy/web"}, "Deployment/web"},
      {{"Deployments.apps/web.v2"}, "Deployment/web.v2"},
      {{"sts", "db"}, "StatefulSet/db"},
      {{"rollout/web"}, "rollout/web"},
      {{""}, "refused"},
      {{"deploy/"}, "refused"},
      {{"deploy/web", "more"}, "refused"}};
  for (const auto& [words, expected] : cases) {
    const auto arg = ResourceArg::parse(words);
    EXPECT_EQ(arg ? arg->kind + "/" + arg->name : "refused", expected);
  }
}

}  // namespace
}  // namespace plumb::cli::explain
