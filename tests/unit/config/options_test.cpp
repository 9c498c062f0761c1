#include "config/options.hpp"

#include <gmock/gmock.h>

namespace plumb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Words = std::vector<std::string>;

const Command& command_named(std::string_view name) {
  return *std::ranges::find(commands, name, &Command::name);
}

Result<std::optional<Options>> try_options(std::string_view command, const Words& words,
                                           std::map<std::string, std::string> environment = {}) {
  const Host host{{std::move(environment), "/nonexistent"}, "host", "uuid"};
  return parse_options(command_named(command), words, host);
}

Options options_of(std::string_view command, const Words& words = {},
                   std::map<std::string, std::string> environment = {}) {
  auto options = try_options(command, words, std::move(environment));
  if (!options) throw std::runtime_error{options.error().message};
  return options->value();
}

std::string lease_of(const Options& options) {
  return fmt::format("{}", options.settings.election.value().lease);
}

TEST(Options, SingleRolesHaveUpstreamsPortsAndLeases) {
  EXPECT_EQ(options_of("recommender").address.port, 8942);
  EXPECT_EQ(options_of("updater").address.port, 8943);
  EXPECT_EQ(options_of("admission-controller").address.port, 8944);
  EXPECT_EQ(options_of("admission-controller").webhook->address.port, 8000);
  EXPECT_FALSE(options_of("recommender").settings.election);
  EXPECT_EQ(lease_of(options_of("recommender", {"--leader-elect"}, {{"NAMESPACE", "vpa"}})),
            "kube-system/vpa-recommender-lease");
  EXPECT_EQ(lease_of(options_of("updater", {"--leader-elect"})), "kube-system/vpa-updater");
}

TEST(Options, RunElectsALeaderInItsOwnNamespace) {
  EXPECT_EQ(lease_of(options_of("run")), "kube-system/plumb");
  EXPECT_EQ(lease_of(options_of("run", {}, {{"NAMESPACE", "vpa"}})), "vpa/plumb");
  EXPECT_EQ(lease_of(options_of("run", {"--recommender-name=frugal"})), "kube-system/plumb-frugal");
  EXPECT_EQ(options_of("run").settings.election->identity, "host_uuid");
}

TEST(Options, RatesFollowTheClusterOnlyInRunAndOnlyIfNoLimitIsGiven) {
  EXPECT_TRUE(options_of("run").settings.api.may_rise);
  EXPECT_FALSE(options_of("run", {"--kube-api-qps=50"}).settings.api.may_rise);
  EXPECT_FALSE(options_of("recommender").settings.api.may_rise);
  EXPECT_TRUE(options_of("recommender", {"--kube-api-qps=auto"}).settings.api.may_rise);
  EXPECT_TRUE(options_of("run").settings.updater->scales_resizes_with_nodes);
  EXPECT_FALSE(
      options_of("run", {"--eviction-rate-limit=0.5"}).settings.updater->scales_resizes_with_nodes);
  EXPECT_FALSE(options_of("updater").settings.updater->scales_resizes_with_nodes);
}

TEST(Options, WhatChangesUpstreamsNumbersOrPaceIsOnOnlyInRun) {
  const auto run = options_of("run").settings;
  EXPECT_TRUE(run.recommender->rules.caps_to_nodes);
  EXPECT_EQ(run.recommender->rules.oom_floor_lasts, 192h);
  EXPECT_EQ(run.updater->actions_per_second, 0.5);
  EXPECT_EQ(run.updater->burst, 10);

  const auto recommender = options_of("recommender").settings.recommender->rules;
  EXPECT_FALSE(recommender.caps_to_nodes);
  EXPECT_EQ(recommender.oom_floor_lasts, 0s);
  const auto updater = *options_of("updater").settings.updater;
  EXPECT_EQ(updater.actions_per_second, -1);
  EXPECT_EQ(updater.rules.quick_oom_threshold, 10min);
}

TEST(Options, ADryRunHasNoLeaseAndNoWebhook) {
  const auto options = options_of("run", {"--dry-run"});
  EXPECT_FALSE(options.settings.election);
  EXPECT_FALSE(options.settings.webhook);
  EXPECT_FALSE(options.settings.updater->checks_webhook);
  EXPECT_FALSE(options.settings.updater->needs_webhook_lease);
}

TEST(Options, ADryRunSaysWhichFlagsItIgnores) {
  for (const std::string flag :
       {"--use-admission-controller-status=false", "--probe-webhook=true", "--leader-elect=true",
        "--port=1", "--webhook-service=a", "--status-lease-name=a"}) {
    EXPECT_THAT(options_of("run", {"--dry-run", flag}).notices,
                ElementsAre(flag.substr(0, flag.find('=')) + " has no effect in a dry run"));
  }
  EXPECT_THAT(options_of("run", {"--dry-run", "--max-allowed-cpu-boost=2"}).notices, IsEmpty());
}

TEST(Options, ANamedGateWinsOverAllAlpha) {
  const auto gates =
      options_of("updater", {"--feature-gates=InPlace=false", "--feature_gates", "AllAlpha=true"})
          .settings.gates;
  EXPECT_EQ(gates, (sizing::FeatureGates{.cpu_startup_boost = true, .per_vpa_config = true}));
}

TEST(Options, AFlagWithoutMeaningIsNoticedOnlyIfItIsChanged) {
  EXPECT_THAT(options_of("updater", {"--stderrthreshold=info", "--profiling=false"}).notices,
              IsEmpty());
  EXPECT_THAT(options_of("updater", {"--profiling"}).notices, ElementsAre(HasSubstr("profiling")));
}

TEST(Options, RunRefusesTheMistakesThatASingleRoleOnlyNotices) {
  const std::vector<std::tuple<std::string, Words, std::string>> cases{
      {"updater",
       {"probe-webhook"},
       R"("probe-webhook" belongs to no flag; did you mean --probe-webhook?)"},
      {"updater", {"min_replicas=1"}, "did you mean --min-replicas?"},
      {"updater", {"\u2013probe-webhook"}, "did you mean --probe-webhook?"},
      {"updater", {"--", "--probe-webhook"}, "did you mean --probe-webhook?"},
      {"updater", {"--probe-webhook", "false"}, "did you mean --probe-webhook=false?"},
      {"updater", {"--ignored-vpa-object-namespaces=a", "kube-system"}, R"("kube-system" belongs)"},
      {"updater", {""}, R"("" belongs to no flag)"},
      {"updater", {"--ignored-vpa-object-namespaces=a,kube-*"}, R"("kube-*" is not a namespace)"},
      {"updater", {"--ignored-vpa-object-namespaces", "-dry-run"}, "is not a namespace"},
      {"updater", {"--vpa-object-namespaces=a b"}, R"("a b" is not a namespace)"},
      {"updater", {"--vpa-object-namespace=a,b"}, R"("a,b" is not a namespace)"},
      {"recommender", {"--storage=Prometheus"}, R"("prometheus", not "Prometheus")"},
      {"recommender", {"--external-metrics-cpu-metric=cpu"}, "need --use-external-metrics"},
      {"recommender", {"--storage=prometheus", "--username=ann"}, "must be set together"},
      {"recommender", {"--password=", "s3cret"}, "the word after --password belongs to no flag"},
      {"recommender", {"password=s3cret"}, "did you mean --password?"},
      {"admission-controller", {"--tls-ciphers=RC4"}, R"(--tls-ciphers: "RC4")"},
      {"admission-controller", {"--webhook-labels=a=b"}, R"("a=b" is not key:value)"}};
  for (const auto& [role, words, problem] : cases) {
    const auto says_so = testing::AllOf(HasSubstr(problem), Not(HasSubstr("s3cret")));
    const auto refused = try_options("run", words);
    EXPECT_THAT(refused ? "" : refused.error().message, says_so);
    EXPECT_THAT(options_of(role, words).notices, ElementsAre(says_so));
  }
}

TEST(Options, TheFirstPrometheusCredentialWinsAndNoneIsShown) {
  const auto options =
      options_of("recommender", {"--storage=prometheus", "--prometheus-bearer-token=s3cret",
                                 "--username=ann", "--password=hunter2"});
  EXPECT_EQ(options.prometheus->login.token, "s3cret");
  EXPECT_EQ(options.prometheus->login.password, "");
  EXPECT_THAT(options.notices, ElementsAre(Not(HasSubstr("s3cret"))));
  const auto basic = options_of("recommender", {"--storage=prometheus"},
                                {{"PROMETHEUS_USERNAME", "ann"}, {"PROMETHEUS_PASSWORD", "p"}});
  EXPECT_EQ(basic.prometheus->login.username, "ann");
}

TEST(Options, AValueOutOfRangeIsRefusedInOneLineThatNamesItsFlag) {
  for (const Words& words :
       std::vector<Words>{{"--target-cpu-percentile=1.1"},
                          {"--leader-elect-renew-deadline=15s"},
                          {"--leader-elect-retry-period=9s"},
                          {"--leader-elect-resource-lock=configmaps"},
                          {"--eviction-rate-burst=0"},
                          {"--eviction-tolerance=2"},
                          {"--kube-api-burst=0"},
                          {"--kube-api-qps=0"},
                          {"--recommender-interval=0s"},
                          {"--oom-bump-up-ratio=0.5"},
                          {"--feature-gates=Nonsense=true"},
                          {"--history-length=8x"},
                          {"--address=nowhere"},
                          {"--port=70000"},
                          {"--min-tls-version=tls1_1"},
                          {"--largest-node=memory"},
                          {"--register-by-url"},
                          {"--register-by-url", "--webhook-address=https://:8000"},
                          {"--ignored-vpa-object-namespaces", "--dry-run"},
                          {"--use-external-metrics"},
                          {"--container-name-label=a\"b", "--storage=prometheus"},
                          {"--prometheus-bearer-token-file=/nonexistent", "--storage=prometheus"},
                          {"--vpa-object-namespace=a", "--ignored-vpa-object-namespaces=b"}}) {
    const auto options = try_options("run", words);
    ASSERT_FALSE(options) << words.front();
    EXPECT_THAT(options.error().message,
                HasSubstr(words.front().substr(0, words.front().find('='))));
    EXPECT_THAT(options.error().message, Not(HasSubstr("\n")));
  }
}

}  // namespace
}  // namespace plumb
