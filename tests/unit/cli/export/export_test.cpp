#include <gmock/gmock.h>

#include "cli/export/files.hpp"
#include "cli/export/patches.hpp"
#include "cli/export/selection.hpp"
#include "cli/export/write_manifests.hpp"
#include "cli/export/write_values.hpp"
#include "kube/base/text.hpp"
#include "sizing/base/amounts.hpp"
#include "tests/unit/sizing/hpa/scaled_workload.hpp"

namespace plumb::cli::exporting {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The Deployment shop/web, of the release `web`.
class Export : public testing::Test, public objects::ScaledWorkload {
 protected:
  Export() {
    direct_owner = {.meta = {.key = vpa.meta.key}, .kind = &kube::kinds::deployment};
    vpa.spec.target = direct_owner->ref();
  }

  void add(std::string_view stated, std::string_view proven) {
    const auto name = add_container(stated).name;
    record.stated[name] = kube::allocations_of(objects::requirements(stated));
    record.proven[name] = kube::allocations_of(objects::requirements(proven));
  }

  Result<Workload> workload() const {
    auto seen = view();
    seen.sizes = objects::shared(record);
    const LiveObjects live{{{{vpa.meta.key.ns, direct_owner->ref()}, {pod_template, "web"}}}};
    return workload_of({objects::shared(seen)}, live, now);
  }

  std::string changes(double least_share = 0.15) const {
    const auto found = workload().and_then(
        [&](const Workload& one) { return changes_to(stated_in(pod_template), one, least_share); });
    if (!found) return found.error().message;
    std::vector<std::string> each;
    for (const auto& change : *found) each.push_back(change.str());
    return fmt::to_string(fmt::join(each, ", "));
  }

  std::string text_of(const std::string& file) const {
    return read_bytes(folder.path() / file).value();
  }

  Outcome write(const WriteOptions& options = {.ns = Name{"shop"}}) const {
    Outcome outcome;
    EXPECT_TRUE(write_manifests(folder.path(), std::array{workload().value()}, options, outcome));
    return outcome;
  }

  /// `containers` is the template of the Deployment's containers.
  Outcome write_helm(std::string_view defaults, std::string_view containers) const {
    folder.write("chart/Chart.yaml", "{apiVersion: v2, name: tiny, version: 1.0.0}");
    folder.write("chart/values.yaml", defaults);
    folder.write("chart/templates/all.yaml", R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}, annotations: {random: x{{ randAlpha 20 }} }}
spec:
  template:
    spec:
      containers:
)" + std::string{containers});
    const std::string installed = PLUMB_SOURCE_DIR "/.tools/bin/helm";
    const HelmRelease helm{.chart = folder.path() / "chart",
                           .values = {folder.write("values.yaml", "# Ours\n")},
                           .program = std::filesystem::exists(installed) ? installed : "helm"};
    Outcome outcome;
    const auto done =
        write_values(helm, std::array{workload().value()}, {.ns = Name{"shop"}}, outcome);
    EXPECT_TRUE(done) << done.error().message;
    return outcome;
  }

  static constexpr std::string_view manifest = R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: c0, resources: {requests: {cpu: 100m}}}]}}}
)";

  kube::SizeRecord record;
  TemporaryFolder folder;
};

TEST_F(Export, RoundsUpByAtMostFivePercent) {
  for (const auto resource : all_resources) {
    for (std::int64_t value = 1; value < std::int64_t{1} << 44; value += value / 50 + 1) {
      const auto rounded = readable_above(resource, {value}).value;
      ASSERT_TRUE(rounded >= value && rounded * 100 <= value * 105) << value;
    }
  }
}

TEST_F(Export, GivesTheProvenSizeAndNotThatOfATrial) {
  add("1/1Gi", "587m/262144k");
  record.proven[Name{"c0"}].memory.limit = sizing::no_limit.memory;
  record.proven[Name{"injected"}].cpu.request = {100};
  kube::Trial trial;
  trial.size[Name{"c0"}].cpu.request = {100};
  record.trial = Boxed{trial};
  EXPECT_EQ(changes(), "cpu request 1 → 600m, memory request 1Gi → 256Mi");
}

TEST_F(Export, LeavesOutSmallChangesAndItsOwnRounding) {
  add("600m/1000Mi", "587m/900Mi");
  EXPECT_EQ(changes(), "");
  EXPECT_EQ(changes(0), "memory request 1000Mi → 900Mi");
}

TEST_F(Export, KeepsTheQosClass) {
  add("1/1Gi 1/1Gi", "587m/490Mi 587m/500Mi");
  EXPECT_EQ(changes(),
            "cpu request 1 → 600m, cpu limit 1 → 600m, memory request 1Gi → 490Mi, memory limit "
            "1Gi → 512Mi");
}

TEST_F(Export, StaysWithinALimitRangeAndMaxAllowed) {
  add("100m/100Mi", "587m/250Mi");
  limits.container.max = objects::amounts("590m/");
  vpa.spec.policies = {{.container = Name{"*"}, .max_allowed = objects::amounts("/250Mi")}};
  EXPECT_EQ(changes(), "cpu request 100m → 587m, memory request 100Mi → 250Mi");
}

TEST_F(Export, TouchesOnlyWhatTheVpaControls) {
  add("100m/100Mi 1/1Gi", "500m/500Mi 2/2Gi");
  vpa.spec.policies = {
      {.container = Name{"*"}, .requests_only = true, .controlled = {true, false}}};
  EXPECT_EQ(changes(), "cpu request 100m → 500m");
  record.proven[Name{"c0"}].cpu.request = {1500};
  EXPECT_THAT(changes(), HasSubstr("above its limit of 1"));
}

TEST_F(Export, InModeOffKeepsTheRequestThatAnHpaDividesBy) {
  vpa.spec.stated_mode = kube::UpdateMode::off;
  add("1/1Gi", "1/1Gi");
  EXPECT_EQ(changes(), "it has no recommendation yet");
  add_hpa({objects::cpu_utilization(50)});
  scale_to(6);
  read({{3000}});
  EXPECT_THAT(changes(), testing::StartsWith("memory request 1Gi → "));
}

TEST_F(Export, APatchNamesEveryContainerOfAListThatChanges) {
  add("1/1Gi", "1/1Gi");
  add("1/1Gi", "2/1Gi");
  Outcome outcome;
  const auto patches = patches_for(std::array{workload().value()}, {}, {}, outcome);
  EXPECT_EQ(patches.at(0)["spec"]["template"]["spec"].dump(),
            R"({"containers":[{"name":"c0"},{"name":"c1","resources":{"requests":{"cpu":"2"}}}]})");
}

TEST_F(Export, TakesNamesAsKubectlDoes) {
  using Words = std::vector<std::string>;
  EXPECT_EQ(parse_names(Words{"deploy", "a", "b"}).value().back().kind, "Deployment");
  EXPECT_EQ(parse_names(Words{"a", "sts/b"}).value().size(), 2U);
}

TEST_F(Export, WritesThroughALinkOnceDespiteABadFile) {
  namespace fs = std::filesystem;
  add("100m/", "500m/");
  folder.write("a.yaml", "{{- if .Values.x }}\n: {{");
  fs::permissions(folder.write(".real/web.yaml", manifest), fs::perms{0640});
  fs::create_symlink(".real/web.yaml", folder.path() / "web.yaml");
  EXPECT_EQ(write({.is_dry_run = true, .ns = Name{"shop"}}).changes.size(), 1U);
  EXPECT_EQ(text_of("web.yaml"), manifest);
  EXPECT_THAT(write().notes, ElementsAre(HasSubstr("a.yaml is skipped")));
  EXPECT_EQ(text_of(".real/web.yaml"), kube::replace_all(manifest, "100m", "500m"));
  EXPECT_EQ(fs::status(folder.path() / "web.yaml").permissions(), fs::perms{0640});
  EXPECT_THAT(write().changes, IsEmpty());
}

TEST_F(Export, LeavesAnAmbiguousMatchAlone) {
  add("100m/", "500m/");
  folder.write("web.yaml", manifest);
  EXPECT_THAT(write({}).refusals, ElementsAre(HasSubstr("has no namespace")));
  folder.write("overlay/web.yaml", manifest);
  EXPECT_THAT(write().refusals, ElementsAre(HasSubstr("it has 2 manifests")));
  EXPECT_EQ(text_of("web.yaml"), manifest);
}

TEST_F(Export, FindsEachContainersValuesAndKeepsTheRestOfAPreset) {
  add("100m/", "500m/");
  add("100m/", "2/");
  const auto outcome = write_helm("app: {resources: {}}\nproxy: {cpuRequest: 100m}", R"(
      - name: c0
        resources: {{ .Values.app.resources | default (fromJson `{"limits":{"memory":"1Gi"}}`) | toJson }}
      - name: c1
        resources: {requests: {cpu: {{ .Values.proxy.cpuRequest }} }})");
  EXPECT_THAT(outcome.refusals, IsEmpty());
  EXPECT_EQ(text_of("values.yaml"), R"(# Ours
app:
  resources:
    requests:
      cpu: 500m
    limits:
      memory: 1Gi
proxy:
  cpuRequest: "2"
)");
}

TEST_F(Export, RefusesValuesThatChangeMore) {
  add("100m/", "500m/");
  add("100m/", "2/");
  add("100m/", "3/");
  const auto outcome = write_helm("resources: {}", R"(
      - {name: c0, resources: {{ toJson .Values.resources }} }
      - {name: c1, resources: {{ toJson .Values.resources }} }
      - {name: c2})");
  EXPECT_THAT(outcome.refusals,
              ElementsAre(HasSubstr("would also change spec.template.spec.containers.c1"),
                          HasSubstr("would also change spec.template.spec.containers.c0"),
                          HasSubstr("no value of the chart sets its requests.cpu")));
  EXPECT_EQ(text_of("values.yaml"), "# Ours\n");
}

TEST_F(Export, GivesAPinnedSizeInPlaceOfTheProvenOne) {
  add("100m/100Mi", "500m/500Mi");
  vpa.annotations = {{kube::pin_annotation,
                      fmt::format(R"({{"containers": {{"{}": {{"requests": {{"cpu": "2"}}}}}}}})",
                                  pod_template.containers[0].name)}};
  EXPECT_EQ(workload().value().sizes.begin()->second,
            kube::allocations_of(objects::requirements("2/500Mi")));

  add_hpa({objects::cpu_utilization(50)});
  const auto pinned = workload().value();
  EXPECT_THAT(cautions_on(changes_to(stated_in(pod_template), pinned, 0).value(), pinned),
              ElementsAre(HasSubstr("the new request changes when it scales")));
}

}  // namespace
}  // namespace plumb::cli::exporting
