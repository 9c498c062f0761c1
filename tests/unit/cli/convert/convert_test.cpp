#include "cli/convert/convert.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "cli/common/container_spec.hpp"
#include "cli/common/dispatch.hpp"
#include "kube/api/object.hpp"
#include "kube/client/read_file.hpp"
#include "sizing/settings/proportional_rule_text.hpp"
#include "tests/unit/api/objects.hpp"
#include "tests/unit/client/files.hpp"

namespace plumb::cli {
namespace {

using testing::HasSubstr;

std::string config_map(std::string_view name, std::string_view base_cpu,
                       std::string_view key = "NannyConfiguration") {
  return fmt::format(R"(---
{{kind: ConfigMap, metadata: {{name: {}}}, data: {{{}: 'baseCPU: "{}"'}}}}
)",
                     name, key, base_cpu);
}

/// It runs a copy of addon-resizer that sizes the Deployment `web`.
std::string nanny_host(std::string_view kind, std::string_view metadata, std::string_view flags) {
  return fmt::format(R"(---
kind: {}
metadata: {{{}}}
spec: {{template: {{spec: {{containers: [
  {{name: nanny, command: [/pod_nanny, --deployment=web, {}]}}]}}}}}}
)",
                     kind, metadata, flags);
}

/// Its flags give 1 core, and `more` is added to its container.
std::string mounting_host(std::string_view more, std::string_view volume) {
  return fmt::format(R"(---
kind: Deployment
metadata: {{name: host, namespace: shop}}
spec: {{template: {{spec: {{volumes: [{{name: v, {}}}], containers: [{{name: nanny, {},
  command: [/pod_nanny, --deployment=web, --cpu=1, --config-dir=/etc/config]}}]}}}}}}
)",
                     volume, more);
}

const std::string usual_mount = "volumeMounts: [{name: v, mountPath: /etc/config}]";

const std::string sizes = R"(---
kind: ConfigMap
metadata: {name: sizes}
data: {NannyConfiguration: 'baseCPU: "2"', big: 'baseCPU: "3"', CPU: "5", NS: bank}
---
{kind: Secret, metadata: {name: sizes}, data: {NannyConfiguration: YmFzZUNQVTogIjQi}}
)";

class Converting : public testing::Test {
 protected:
  /// `FILE` in the line stands for a file with `text`.
  Exit convert(std::string_view line, const std::string& text = "") {
    std::vector<std::string> words{"plumb", "convert"};
    for (const auto word : kube::split(line, " "))
      words.emplace_back(word == "FILE" ? folder.write("input", text) : word);
    std::ostringstream output;
    std::ostringstream errors;
    Console console{output, errors};
    const auto status = dispatch(words, {.subcommands = {convert_command()}}, {}, console);
    out = output.str();
    err = errors.str();
    return status;
  }

  static std::string sample(std::string_view name) {
    return results::must(
        kube::read_file(fmt::format("{}/tests/unit/cli/convert/{}", PLUMB_SOURCE_DIR, name)));
  }

  /// What the VPA that was printed as JSON gives a container that has `held`.
  std::string amounts(const ClusterSize& size, std::string_view held = "") const {
    const auto vpa = results::must(kube::parse_as<kube::VpaPtr>(kube::kinds::vpa, out));
    const auto rules = sizing::parse_rules(*vpa->annotations.find(kube::proportional_annotation));
    auto list = objects::amounts(held);
    for (const auto& rule : results::must(rules)) {
      auto& amount = list[rule.resource];
      const auto now =
          amount ? std::optional{kube::amount_of(rule.resource, *amount)} : std::nullopt;
      amount = kube::quantity_of(rule.resource, amount_wanted(rule, size, now));
    }
    return objects::spelled(list);
  }

  loopback::Folder folder;
  std::string out;
  std::string err;
};

TEST_F(Converting, GivesTheAmountsOfAddonResizer) {
  struct Row {
    std::string flags;
    ClusterSize size;
    std::string amounts;
    std::string held;
  };
  const std::string linear = "--cpu=100m --extra-cpu=5m --memory=64Mi --extra-memory=4Mi";
  const std::string ladder =
      "--estimator=exponential --cpu=40m --extra-cpu=0.5m --memory=40Mi --extra-memory=4Mi";
  const std::string rungs = "--estimator exponential --cpu=0 --extra-cpu=1";
  const std::string lenient = "--cpu=100m --extra-cpu=5m --threshold=5";
  const std::string by_container =
      "--scaling-mode=container-proportional --memory=50Mi --extra-memory=1Mi";
  const std::string offsets =
      "-- /pod_nanny -cpu 100m -extra-cpu=10m -memory=100Mi -extra-memory=10Mi "
      "-acceptance-offset=20";
  const std::vector<Row> rows{
      {linear, {{10}}, "150m/104Mi"},
      {"--cpu=300m --extra-cpu=0.5m --memory=100Mi --extra-memory=4.5Mi", {{3}}, "302m/116224Ki"},
      {ladder, {{5}}, "48m/104Mi"},
      {ladder, {{17}}, "52m/136Mi"},
      {ladder, {{24}}, "52m/136Mi"},
      {ladder, {{100}}, "101m/524Mi"},
      {rungs, {{5000}}, "6927/"},
      {rungs + " --minClusterSize=5", {{110}}, "163/"},
      {lenient, {{10}}, "150m/", "142m"},
      {lenient, {{10}}, "143m/", "143m"},
      {lenient, {{10}}, "158m/", "158m"},
      {lenient, {{10}}, "150m/", "159m"},
      {by_container, {{1, 1, 20, 60}}, "/110Mi"},
      {by_container + " --use-metrics", {{1, 1, 23, 60}}, "/73Mi"},
      {linear + " FILE", {{10}}, "250m/144Mi"},
      {"FILE -- " + linear, {{10}}, "250m/144Mi"},
      {"FILE -- /pod_nanny --config-dir=/nowhere " + linear, {{10}}, "250m/144Mi"},
      {"--container=null --cpu=1", {}, "1/"},
      {offsets, {{100}}, "900m/1300Mi", "900m/1300Mi"},
      {offsets, {{100}}, "1/1000Mi", "800m/800Mi"},
      {offsets, {{100}}, "1200m/1200Mi", "1400m/1400Mi"},
      // Each resource goes its own way, so that memory never waits for CPU to shrink.
      {offsets, {{100}}, "1200m/1000Mi", "1400m/500Mi"},
      {offsets, {{7}}, "160m/160Mi", "140m/140Mi"},
      {offsets, {{7}}, "180m/180Mi", "200m/200Mi"},
      {offsets, {{1}}, "100m/100Mi"},
  };
  const std::string configuration =
      "kind: NannyConfiguration\nbaseCPU: 200m\ncpuPerNode: '0'\nmemoryPerNode: 8Mi";
  for (const auto& row : rows) {
    ASSERT_EQ(convert("addon-resizer -ojson --deployment=web " + row.flags, configuration),
              Exit::success)
        << err;
    EXPECT_EQ(amounts(row.size, row.held), row.amounts) << row.flags;
  }
}

TEST_F(Converting, GivesTheAmountsOfCpvpa) {
  const std::string steps = "cpu: {base: 200m, step: 50m, nodesPerStep: 10}";
  const std::string both =
      "cpu: {base: 100m, step: 20m, coresPerStep: 16, nodesPerStep: 4, max: 1}";
  const std::vector<std::tuple<std::string, ClusterSize, std::string>> rows{
      {steps, {{1}}, "250m/"},
      {steps, {{10}}, "250m/"},
      {steps, {{11}}, "300m/"},
      {steps, {{25}}, "350m/"},
      {both, {{10, 80}}, "200m/"},
      {both, {{30, 60}}, "260m/"},
      {both, {{500, 4000}}, "1/"},
      {"memory: {base: 32Mi, step: 2Mi, coresPerStep: 8}", {{1, 100}}, "/58Mi"},
      {"memory: {base: 100M, step: 25M, nodesPerStep: 5}", {{12}}, "/175000000"},
      {"memory: {base: 100M, step: 25M}", {{12}}, "/100000000"},
      {"cpu: {base: 0.5m, step: 0.25m, coresPerStep: 1}", {{1, 8}}, "9m/"},
      {"cpu: {base: 2, max: 1}", {}, "1/"},
  };
  for (const auto& [rule, size, wanted] : rows) {
    ASSERT_EQ(convert("cpvpa --target=daemonset/web -o json -f FILE",
                      fmt::format("kind: {{requests: {{{}}}}}", rule)),
              Exit::success)
        << err;
    EXPECT_EQ(amounts(size), wanted) << rule;
  }
}

TEST_F(Converting, ReadsAManifestWithItsConfigMapHoweverItWasSaved) {
  const std::string wanted =
      R"(# - Shrinking now waits for 15 quiet minutes; shrinkAfter changes that.
# - No longer needed: --poll-period.
# - Remove the container nanny from the Deployment metrics-server, or it will go on rewriting
#   metrics-server.
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: metrics-server
  namespace: kube-system
  annotations:
    plumb.vpa/proportional: |
      metrics-server:
        cpu: {base: 40m, perNode: 0.5m, ladder: {from: 16, factor: 1.5}, mode: only, tolerance: 5}
        memory: {base: 100Mi, perNode: 4Mi, ladder: {from: 16, factor: 1.5}, mode: only, tolerance: 5}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: metrics-server}
  updatePolicy: {updateMode: InPlaceOrRecreate, minReplicas: 1}
  resourcePolicy:
    containerPolicies:
      - containerName: metrics-server
        controlledResources: [cpu, memory]
      - containerName: "*"
        mode: "Off"
)";
  const auto text = sample("metrics-server.yaml");
  const auto windows =
      fmt::format("\xEF\xBB\xBF---\r\n{}", fmt::join(kube::split(text, "\n"), "\r\n"));
  for (const auto& saved : {text, windows}) {
    EXPECT_EQ(convert("addon-resizer FILE", saved), Exit::success) << err;
    EXPECT_EQ(out, wanted);
  }
  EXPECT_EQ(convert("addon-resizer FILE", "a: [\n---\n" + text), Exit::failure);
  EXPECT_EQ(out, wanted);
  EXPECT_THAT(err, HasSubstr("not valid YAML at line 2"));

  EXPECT_EQ(
      convert("addon-resizer FILE -n own --mode=floor --cpu=1", text.substr(text.find("---"))),
      Exit::failure);
  EXPECT_THAT(out, testing::AllOf(HasSubstr("namespace: own"), HasSubstr("{base: 1, perNode"),
                                  HasSubstr("configuration was not among the files"),
                                  testing::Not(HasSubstr("only,"))));
  EXPECT_THAT(err, HasSubstr("its ConfigMap is not among the files"));
}

TEST_F(Converting, ReadsAListAndLetsTheFileReplaceAContainersDefaults) {
  ASSERT_EQ(convert("cpvpa FILE", sample("typha.json")), Exit::success) << err;
  EXPECT_THAT(out, HasSubstr(R"(
      no:
        memory: {base: 8Mi, mode: only}
      typha:
        cpu: {base: 120m, perNode: {amount: 80m, every: 10}, max: 1, mode: only}
spec:)"));
  for (const auto* part : {"namespace: calico", "containerName: \"no\"",
                           "[cpu]\n        controlledValues: RequestsOnly",
                           "no.limits.storage does not carry over", "The memory limit of no will"})
    EXPECT_THAT(out, HasSubstr(part));
}

TEST_F(Converting, RefusesALimitWithAFormulaOfItsOwn) {
  const auto with_limit = [this](std::string_view step) {
    return convert("cpvpa --target=deployment/typha FILE", fmt::format(R"({{"typha": {{
        "requests": {{"memory": {{"base": "64Mi", "step": "8Mi", "nodesPerStep": 4}}}},
        "limits": {{"memory": {{"base": "64Mi", "step": "{}", "nodesPerStep": 4}}}}}}}})",
                                                                       step));
  };
  EXPECT_EQ(with_limit("8Mi"), Exit::success) << err;
  EXPECT_EQ(with_limit("32Mi"), Exit::failure);
  EXPECT_EQ(out, "");
  EXPECT_THAT(err, HasSubstr("the memory limit of typha has a formula of its own"));
}

TEST_F(Converting, FindsTheConfigMapThatGoesWithFlags) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"FILE", config_map("a", "2", "other") + config_map("b", "3")},
      {"FILE --nanny-config-map-name=b", config_map("a", "2") + config_map("b", "3")},
      {"FILE -- /pod_nanny --config-dir=/nowhere", config_map("b", "3")},
  };
  for (const auto& [line, text] : rows) {
    ASSERT_EQ(convert("addon-resizer -ojson --deployment=web --cpu=1 " + line, text), Exit::success)
        << err;
    EXPECT_EQ(amounts({}), "3/") << line;
  }
}

TEST_F(Converting, GoesByADeploymentAndNotByItsOldReplicaSets) {
  const auto old = nanny_host("ReplicaSet", R"(name: host-1, ownerReferences: [
      {apiVersion: apps/v1, kind: Deployment, name: host, controller: true}])",
                              "--cpu=1");
  ASSERT_EQ(convert("addon-resizer -ojson FILE",
                    old + nanny_host("Deployment", "name: host", "--cpu=2") + old),
            Exit::success)
      << err;
  EXPECT_EQ(amounts({}), "2/");
  ASSERT_EQ(convert("addon-resizer -ojson FILE", old), Exit::success) << err;
  EXPECT_EQ(amounts({}), "1/");
}

TEST_F(Converting, PrintsOneVpaForAllTheCopiesThatSizeAWorkload) {
  const auto first = nanny_host("Deployment", "name: first", "--container=b, --cpu=1");
  const auto second = nanny_host("Deployment", "name: second", "--container=a, --cpu=2");
  ASSERT_EQ(convert("addon-resizer FILE", first + second + first), Exit::success) << err;
  EXPECT_THAT(out, HasSubstr(R"(|
      a:
        cpu: {base: 2, mode: only}
      b:
        cpu: {base: 1, mode: only}
spec:)"));
  EXPECT_THAT(out, testing::AllOf(HasSubstr("Deployment first"), HasSubstr("Deployment second"),
                                  testing::Not(HasSubstr("---"))));

  const auto rival = nanny_host("Deployment", "name: rival", "--container=b, --cpu=3");
  EXPECT_EQ(convert("addon-resizer -ojson FILE", first + rival), Exit::failure);
  EXPECT_EQ(amounts({}), "1/");
  EXPECT_THAT(err, HasSubstr("rival: an earlier copy gives the container b of web other amounts"));
}

TEST_F(Converting, RefusesCopiesThatOneVpaCannotReplace) {
  const auto copy = [](std::string_view flags) {
    return fmt::format(R"(---
kind: Pod
metadata: {{name: host}}
spec: {{containers: [{{name: a, command: [/cpvpa, {},
  '--default-config={{a: {{requests: {{cpu: {{base: 1}}}}}}}}']}}]}}
)",
                       flags);
  };
  const auto first = copy("--target=deployment/web");
  EXPECT_EQ(convert("cpvpa FILE", first + copy("--target=daemonset/web")), Exit::failure);
  EXPECT_THAT(err, HasSubstr("the VPA for the Deployment web has that name"));
  EXPECT_EQ(convert("cpvpa FILE", first + copy("--target=deployment/web, --dry-run")),
            Exit::failure);
  EXPECT_THAT(err, HasSubstr("only one has --dry-run"));
}

TEST_F(Converting, ReadsEveryObjectThatKubectlReads) {
  const std::string map =
      R"({"kind": "ConfigMap", "metadata": {"name": "m"}, "data": {"NannyConfiguration": "baseCPU: '2'"}})";
  const std::string spec = R"({"volumes": [{"name": "v", "configMap": {"name": "m"}}],
      "containers": [{"name": "n", "volumeMounts": [{"name": "v", "mountPath": "/c"}],
                      "command": ["/pod_nanny", "--deployment=web", "--cpu=1", "--config-dir=/c"]}]})";
  const auto pod = R"({"kind": "Pod", "metadata": {"name": "p"}, "spec": )" + spec + "}";
  const auto both = map + "\n---\n" + pod;
  std::string utf16 = "\xfe\xff";
  for (const char c : both) utf16 += {'\0', c};
  const std::vector<std::string> texts{
      pod + map,
      pod + "\n" + map + "\n",
      "---\n" + map + "\n" + pod + "\n# end\n---\n",
      utf16,
      map + "\n\xEF\xBB\xBF--- # caf\xe9\n" + pod,
      config_map("m", "9") + "---\n" + both,
      R"({"kind": "List", "items": [{"kind": "List", "items": [)" + map + "]}, " + pod + "]}",
      map + R"({"kind": "PodList", "items": [{"spec": )" + spec + "}]}",
      map + "\n---\nkind: CronJob\nspec: {jobTemplate: {spec: {template: {spec: " + spec + "}}}}",
      map + "\n---\nkind: Rollout\nspec: {template: {spec: " + spec + "}}",
      map + "\n---\nkind: Job\nkind: Pod\nx: &a " + spec +
          "\nspec: {volumes: [], <<: [*a, {containers: []}]}",
      both + "\n---\nkind: Note\nspec: {template: '" + std::string(300, '{') + "'}"};
  for (const auto& text : texts) {
    ASSERT_EQ(convert("addon-resizer -ojson FILE", text), Exit::success) << err << text;
    EXPECT_EQ(amounts({}), "2/") << text;
  }
}

TEST_F(Converting, FindsTheConfigurationAsTheKubeletWouldMountIt) {
  const std::string plain = "configMap: {name: sizes}";
  const std::string renamed = "{name: sizes, items: [{key: big, path: NannyConfiguration}]}";
  const std::string file = "volumeMounts: [{name: v, mountPath: /etc/config/NannyConfiguration, ";
  for (const auto& [more, volume, wanted] :
       std::vector<std::tuple<std::string, std::string, std::string>>{
           {usual_mount, plain, "2/"},
           {usual_mount, "configMap: " + renamed, "3/"},
           {usual_mount, "configMap: {name: sizes, items: [{key: big, path: other}]}", "1/"},
           {usual_mount, "secret: {secretName: sizes}", "4/"},
           {usual_mount, "projected: {sources: [{downwardAPI: {}}, {configMap: " + renamed + "}]}",
            "3/"},
           {file + "subPath: big}]", plain, "3/"},
           {file + "subPathExpr: $(SIZE)}], env: [{name: SIZE, value: big}]", plain, "3/"},
           {"volumeMounts: [{name: v, mountPath: /etc/}]",
            "configMap: {name: sizes, items: [{key: big, path: ./config/NannyConfiguration}]}",
            "3/"}}) {
    ASSERT_EQ(convert("addon-resizer -ojson FILE", sizes + mounting_host(more, volume)),
              Exit::success)
        << err;
    EXPECT_EQ(amounts({}), wanted) << more << volume;
  }
}

TEST_F(Converting, FillsInVariablesAsTheKubeletWould) {
  for (const std::string_view environment :
       {"env: [{name: A, value: '5'}, {name: CPU, value: $(A)}]",
        "env: [{name: CPU, valueFrom: {configMapKeyRef: {name: sizes, key: CPU}}}]",
        "envFrom: [{configMapRef: {name: sizes}}]",
        "envFrom: [{prefix: X, configMapRef: {name: sizes}}], env: [{name: CPU, value: "
        "$(XCPU)}]"}) {
    const auto pod = fmt::format(
        "---\nkind: Pod\nspec: {{initContainers: [{{name: a, image: copied, {}, "
        "args: [--deployment=web, --cpu=$(CPU), --extra-memory=0]}}]}}",
        environment);
    ASSERT_EQ(convert("addon-resizer -ojson FILE", sizes + pod), Exit::success) << err;
    EXPECT_EQ(amounts({}), "5/") << environment;
  }
  EXPECT_EQ(with_variables("$$(A) $(A) $(B) $x $(", {{"A", "1"}}), "$(A) 1 $(B) $x $(");
}

TEST_F(Converting, NeverTakesWhatItCannotReadToBeAbsent) {
  const std::string plain = "configMap: {name: sizes}";
  for (const auto& [text, error] : std::vector<std::pair<std::string, std::string>>{
           {mounting_host(usual_mount, "hostPath: {path: /a}"), "comes from the hostPath volume v"},
           {mounting_host("volumeMounts: [{name: w, mountPath: /etc}]", plain),
            "not under volumes"},
           {"kind: ConfigMap\ndata: [\n" + mounting_host(usual_mount, plain),
            "the ConfigMap sizes may be in the input that could not be read"},
           {mounting_host("env: [{name: MY_POD_NAMESPACE, valueFrom: {secretKeyRef: {name: a}}}]",
                          plain),
            "--namespace depends on $(MY_POD_NAMESPACE)"},
           {nanny_host("Deployment", "name: a", "--cpu=1, --config-dir=$(DIR)"),
            "--config-dir depends on $(DIR)"},
           {"replicas: 2\n" + sizes + mounting_host(usual_mount, plain), "has none of baseCPU"},
           {R"({"kind": "List", "items": [{"spec": {}}]})", "item 1: the object has no kind"},
           {R"({"kind": "Service"} {"kind": )", "not valid YAML"},
           {"kind: Pod\nmetadata: {name: {{ .Name }}}", "a template that was not rendered"}}) {
    EXPECT_EQ(convert("addon-resizer FILE", text), Exit::failure) << text;
    EXPECT_THAT(err, HasSubstr(error));
    EXPECT_EQ(out, "");
  }
}

TEST_F(Converting, RefusesInputPastItsLimitsAndReadsTheRest) {
  std::string aliases = "kind: Bomb\na0: &a0 [x, x]\n";
  std::string variables = "env: [{name: V0, value: xxxxxxxx}";
  for (int i = 1; i < 200; ++i) {
    aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    variables += fmt::format(", {{name: V{0}, value: $(V{1})$(V{1})}}", i, i - 1);
  }
  const auto good = nanny_host("Deployment", "name: good", "--cpu=7");
  for (const auto& [text, error] : std::vector<std::pair<std::string, std::string>>{
           {aliases, "its aliases expand too far"},
           {std::string(100'000, '['), "nested over 256 deep"},
           {mounting_host(variables + "]", "emptyDir: {}"), "come to over 16 MiB"}}) {
    EXPECT_EQ(convert("addon-resizer -ojson FILE", fmt::format("{}---\n{}", good, text)),
              Exit::failure);
    EXPECT_THAT(err, HasSubstr(error));
    EXPECT_EQ(amounts({}), "7/");
  }
  // Each is within what one document may copy, and all together are not.
  std::string stream;
  for (int i = 0; i < 100; ++i) stream += "---\n" + aliases.substr(0, aliases.find("a15:"));
  EXPECT_EQ(convert("addon-resizer -ojson FILE", stream + good), Exit::failure);
  EXPECT_THAT(err, HasSubstr("its aliases expand too far"));
  EXPECT_EQ(amounts({}), "7/");
}

TEST_F(Converting, ADryRunStaysOne) {
  ASSERT_EQ(convert("cpvpa FILE --dry-run", sample("typha.json")), Exit::success) << err;
  EXPECT_THAT(out, HasSubstr(R"({updateMode: "Off",)"));
}

TEST_F(Converting, RefusesBadInputByName) {
  const std::string nanny = "addon-resizer --deployment=web ";
  const std::string steps = "cpvpa --target=deployment/web FILE";
  const std::vector<std::tuple<std::string, std::string, std::string>> rows{
      {"nanny", "", R"(not "nanny")"},
      {"addon-resizer --cpu=1", "", "--deployment is required"},
      {"addon-resizer --deployment=a:b --cpu=1", "", R"("a:b" is not a name)"},
      {nanny + "--cpu=1 --target=x", "", "--target is a flag of cpvpa"},
      {nanny + "-- --extra-cpus=1", "", "did you mean --extra-cpu?"},
      {nanny + "--cpu=lots", "", R"(--cpu: "lots" is not a quantity)"},
      {nanny + "--cpu=1 --extra-cpu=-1", "", "perNode: must not be negative"},
      {nanny + "--cpu=-0.5m", "", "base: must not be negative"},
      {nanny + "/nowhere -- --cpu=1", "", "cannot read /nowhere"},
      {nanny + "--cpu=1 FILE", config_map("a", "1") + config_map("b", "2"),
       "2 ConfigMaps could be its configuration"},
      {nanny + "--storage=1Gi", "", "neither cpu nor memory. "},
      {nanny + "--cpu=1 --acceptance-offset=5", "", "must not be below --recommendation-offset"},
      {nanny + "--cpu=1 --config-dir=/nowhere", "", "cannot read /nowhere/NannyConfiguration"},
      {nanny + "--cpu=1 /nowhere", "", "cannot read /nowhere"},
      {"addon-resizer FILE --container=ms", sample("metrics-server.yaml"),
       "has no container ms, only metrics-server, nanny"},
      {"cpvpa FILE", sample("metrics-server.yaml"), "no container in the input runs cpvpa"},
      {"cpvpa FILE", std::string{"a\0:\0", 4}, "is not text in UTF-8"},
      {"cpvpa FILE", "a: {}", "--target must be deployment/NAME"},
      {steps, "a: {requests: {cpu: {step: -1}}}", "in a.requests.cpu: step: must not be negative"},
      {steps, "a: {}\na: {}", R"("a" is given twice)"},
  };
  for (const auto& [line, text, error] : rows) {
    EXPECT_NE(convert(line, text), Exit::success) << line;
    EXPECT_THAT(err, HasSubstr(error)) << line;
    EXPECT_EQ(out, "") << line;
  }
}

}  // namespace
}  // namespace plumb::cli
