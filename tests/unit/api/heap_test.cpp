#include "kube/api/heap.hpp"

#include <gtest/gtest.h>

#include "kube/api/object.hpp"
#include "kube/api/pod.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

/// `3072Mi`, `75%`, or both. A heap that only follows the limit is `0%`.
std::string heap_in(std::string_view container) {
  const auto text = fmt::format(
      R"({{"metadata": {{"name": "web"}}, "spec": {{"containers": [{{"name": "app", {}}}]}}}})",
      container);
  const auto heap = objects::must(parse_as<PodPtr>(kinds::pod, text))->containers.front().heap;
  std::vector<std::string> parts;
  if (heap.bytes.value > 0) parts.push_back(fmt::format("{}Mi", heap.bytes.value >> 20));
  if (heap.follows_limit) parts.push_back(fmt::format("{:.0f}%", heap.share_of_limit * 100));
  return fmt::to_string(fmt::join(parts, " "));
}

std::string heap_in_script(std::string_view script) {
  return heap_in(fmt::format(R"("command": ["sh", "-c", {}])", nlohmann::json(script).dump()));
}

std::string heap_in_variable(std::string_view name, std::string_view value) {
  return heap_in(fmt::format(R"("env": [{{"name": "{}", "value": "{}"}}])", name, value));
}

TEST(Heap, IsReadFromEverySpellingOfTheJvm) {
  for (const auto* const option :
       {"-Xmx3g", "-Xmx3G", "-Xmx3072m", "-Xmx3145728K", "-Xmx3221225472", "-XX:MaxHeapSize=3g",
        "-J-Xmx3g", "-Xms3g", "-Xms1g -Xmx3g", "-Xmx8g -Xmx3g", "'-Xmx3g'", "${OPTS:--Xmx3g}",
        "-XX:MaxRAM=4g -XX:MaxRAMPercentage=75", "-XX:MaxRAMPercentage=50 -Xmx3g"}) {
    EXPECT_EQ(heap_in_script(fmt::format("exec java {} -jar app.jar", option)), "3072Mi") << option;
  }
  EXPECT_EQ(heap_in(R"("args": ["-Xmx3g", "-jar"])"), "3072Mi");
  for (const auto* const name : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "KAFKA_HEAP_OPTS"})
    EXPECT_EQ(heap_in_variable(name, "-Xmx3g -Dx=y"), "3072Mi") << name;
  EXPECT_EQ(heap_in_variable("MAX_HEAP_SIZE", "3G"), "3072Mi");
}

TEST(Heap, IsReadFromEverySpellingOfGoAndNode) {
  for (const auto* const value : {"3GiB", "3072MiB", "3221225472", "3221225472B"})
    EXPECT_EQ(heap_in_variable("GOMEMLIMIT", value), "3072Mi") << value;
  EXPECT_EQ(heap_in_script("GOMEMLIMIT=3GiB /server"), "3072Mi");
  EXPECT_EQ(heap_in_variable("NODE_OPTIONS", "--max-old-space-size=3072"), "3072Mi");
  EXPECT_EQ(heap_in(R"("args": ["--max_old_space_size=3072"])"), "3072Mi");
  EXPECT_EQ(heap_in(R"("args": ["--max-old-space-size", "3072"])"), "3072Mi");
}

TEST(Heap, IsReadThroughAReferenceToAVariable) {
  for (const auto* const option : {"-Xmx$(HEAP)m", "-Xmx${HEAP}m", "-Xmx${OTHER:-3g}"}) {
    EXPECT_EQ(heap_in(fmt::format(R"("args": ["{}"], "env": [{{"name": "HEAP", "value": "3072"}}])",
                                  option)),
              "3072Mi")
        << option;
  }
}

TEST(Heap, MayBeAShareOfTheLimit) {
  EXPECT_EQ(heap_in_script("java -XX:MaxRAMPercentage=75.0"), "75%");
  EXPECT_EQ(heap_in_script("java -XX:MaxRAMFraction=2"), "50%");
  EXPECT_EQ(heap_in_variable("AUTOMEMLIMIT", "0.9"), "90%");
  const auto from = [](std::string_view name, std::string_view reference) {
    return heap_in(
        fmt::format(R"("env": [{{"name": "{}", "valueFrom": {{"resourceFieldRef": {{{}}}}}}}])",
                    name, reference));
  };
  EXPECT_EQ(from("GOMEMLIMIT", R"("resource": "limits.memory")"), "100%");
  EXPECT_EQ(from("MEMORY", R"("resource": "limits.memory", "containerName": "app")"), "0%");
  EXPECT_EQ(from("MEMORY", R"("resource": "limits.memory", "containerName": "other")"), "");
  EXPECT_EQ(from("GOMAXPROCS", R"("resource": "limits.cpu")"), "");
}

TEST(Heap, OneVersionOfAPodShowsTheLimitThatItsProcessRead) {
  const auto read_by = [](std::string_view status) {
    const auto text = fmt::format(
        R"({{
        "metadata": {{"name": "web",
          "managedFields": [{{"subresource": "resize", "time": "2026-01-01T12:00:00Z"}}],
          "annotations": {{"plumb.vpa/admission": {:?}}}}},
        "spec": {{"containers": [{{"name": "app", "resources": {{"limits": {{"memory": "8Gi"}}}}}}]}},
        "status": {{"containerStatuses": [{{"name": "app"{}}}]}}}})",
        R"({"version": 1, "containers": {"app": {"after": {"limits": {"memory": "1Gi"}}}}})",
        status);
    const auto container = decode(text, decode_pod).value().containers[0];
    return fmt::format("{}Gi{}", container.limit_at_start.value >> 30,
                       container.is_limit_at_start_unsure ? " or more" : "");
  };
  const auto restarted_at = [](std::string_view hour) {
    return fmt::format(
        R"(, "restartCount": 1, "lastState": {{"terminated": {{"finishedAt": "2026-01-01T{}:00:00Z"}}}})",
        hour);
  };
  EXPECT_EQ(read_by(""), "1Gi");
  EXPECT_EQ(read_by(restarted_at("11")), "1Gi or more");
  EXPECT_EQ(read_by(restarted_at("13")), "8Gi");
  EXPECT_EQ(read_by(R"(, "state": {"waiting": {}})"), "8Gi");
}

TEST(Heap, IsAbsentIfItsValueCannotBeRead) {
  for (const auto* const option : {"-Xmx", "-Xmxlots", "-Xmx-1g", "-Xmx3q", "-Xmx$UNSET", "-Xss3g",
                                   "--host-mx3g", "GOMEMLIMIT=off", "-Xmxinf"}) {
    EXPECT_EQ(heap_in_script(option), "") << option;
  }
}

}  // namespace
}  // namespace plumb::kube
