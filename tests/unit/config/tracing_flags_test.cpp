#include <gmock/gmock.h>

#include "config/options.hpp"

namespace plumb {
namespace {

using Variables = std::map<std::string, std::string>;

Result<Options> with_tracing(const std::vector<std::string>& words, Variables variables = {}) {
  const Host host{{std::move(variables), "/nonexistent"}, "host", "uuid"};
  return parse_options(commands.front(), words, host).map([](auto parsed) { return *parsed; });
}

const Variables::value_type some_collector{"OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:4318"};

TEST(TracingFlags, NothingIsServedOrTracedUnlessAskedFor) {
  const auto tracing = with_tracing({})->tracing;
  EXPECT_FALSE(tracing.debug_address || tracing.collector || !tracing.from_the_start.empty());
}

TEST(TracingFlags, ADebugPortWithoutAHostIsOnLoopback) {
  const auto tracing = with_tracing({"--debug-address=:8945", "--trace=a/b, c/*"})->tracing;
  EXPECT_EQ(tracing.debug_address->host, "127.0.0.1");
  EXPECT_EQ(tracing.from_the_start,
            (std::vector<tracing::Target>{{Name{"a"}, Name{"b"}}, {Name{"c"}}}));
}

TEST(TracingFlags, ACollectorGetsEverythingUnlessTheFlagOrAVariableSaysOtherwise) {
  EXPECT_EQ(with_tracing({}, {some_collector})->tracing.from_the_start.at(0).str(), "all");
  EXPECT_TRUE(with_tracing({"--trace=off"}, {some_collector})->tracing.from_the_start.empty());
  for (const auto& off : Variables{{"OTEL_SDK_DISABLED", "true"},
                                   {"OTEL_TRACES_EXPORTER", "none"},
                                   {"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"}}) {
    const auto options = with_tracing({}, {some_collector, off});
    EXPECT_FALSE(options->tracing.collector) << off.first;
    EXPECT_EQ(options->notices.size(), off.second == "grpc" ? 1 : 0);
  }
}

TEST(TracingFlags, OnlyTheGeneralEndpointGetsThePathOfTracesAdded) {
  const std::vector<std::array<std::string, 3>> rows{
      {"", "http://127.0.0.1:1", "/v1/traces"},
      {"", "http://127.0.0.1:1/otlp/\r\n", "/otlp/v1/traces"},
      {"TRACES_", "http://127.0.0.1:1", "/"},
      {"TRACES_", "http://127.0.0.1:1/in/?key=1", "/in/?key=1"}};
  for (const auto& [signal, url, path] : rows) {
    const auto collector =
        with_tracing({}, {{"OTEL_EXPORTER_OTLP_" + signal + "ENDPOINT", url}})->tracing.collector;
    EXPECT_EQ(collector->endpoint.server, "http://127.0.0.1:1");
    EXPECT_EQ(collector->path, path);
  }
}

TEST(TracingFlags, HeadersAndTheResourceAreReadAsOpenTelemetrySpellsThem) {
  const auto options = with_tracing({}, {some_collector,
                                         {"OTEL_EXPORTER_OTLP_HEADERS", "a = Basic%20x+y==, b=2,"},
                                         {"OTEL_RESOURCE_ATTRIBUTES", "service.name=x,zone=eu"},
                                         {"OTEL_SERVICE_NAME", "vpa"}});
  const auto& collector = *options->tracing.collector;
  EXPECT_THAT(collector.endpoint.headers, testing::ElementsAre("a: Basic x+y==", "b: 2"));
  EXPECT_EQ(collector.resource,
            (Variables{{"service.name", "vpa"}, {"service.instance.id", "host"}, {"zone", "eu"}}));
}

TEST(TracingFlags, ABadVariableIsNamedAndNeverQuoted) {
  const std::vector<Variables::value_type> rows{
      {"OTEL_EXPORTER_OTLP_HEADERS", "hunter2"},
      {"OTEL_EXPORTER_OTLP_TRACES_HEADERS", "a=hunter2%0D%0Ab: c"},
      {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "me:hunter2@127.0.0.1"},
      {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://me:hunter2@127.0.0.1:port"},
      {"OTEL_EXPORTER_OTLP_TIMEOUT", "hunter2"}};
  for (const auto& bad : rows) {
    const auto options = with_tracing({}, {some_collector, bad});
    ASSERT_FALSE(options) << bad.second;
    EXPECT_THAT(options.error().message, testing::StartsWith(bad.first));
    EXPECT_THAT(options.error().message, testing::Not(testing::HasSubstr("hunter2")));
  }
}

TEST(TracingFlags, ABadFlagIsNamed) {
  for (const std::string word : {"--trace=all", "--trace=web", "--debug-address=8945"}) {
    const auto options = with_tracing({word});
    ASSERT_FALSE(options) << word;
    EXPECT_THAT(options.error().message, testing::StartsWith(word.substr(0, word.find('='))));
  }
}

}  // namespace
}  // namespace plumb
