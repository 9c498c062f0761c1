#include "kube/api/pod_protobuf.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <protozero/pbf_reader.hpp>

#include "kube/api/encode.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {
namespace {

enum class FieldType : std::uint8_t { text, integer, flag, time, quantity, message };
enum class Count : std::uint8_t { one, list, map };

struct WireField {
  protozero::pbf_tag_type number;
  std::string_view name;
  FieldType type = FieldType::text;
  Count count = Count::one;
  const WireField* first_member = nullptr;
  std::size_t members = 0;
};

using Schema = std::span<const WireField>;

constexpr WireField nested(protozero::pbf_tag_type number, std::string_view name, Schema schema,
                           Count count = Count::one) {
  return {number, name, FieldType::message, count, schema.data(), schema.size()};
}

/// Fields are in the order of the server's JSON, because `placement_text` is compared as text.
namespace schema {

using enum FieldType;
using enum Count;

constexpr auto owner = std::to_array<WireField>(
    {{5, "apiVersion"}, {1, "kind"}, {3, "name"}, {4, "uid"}, {6, "controller", flag}});
constexpr auto manager = std::to_array<WireField>({{4, "time", time}, {8, "subresource"}});
constexpr auto metadata = std::to_array<WireField>({{1, "name"},
                                                    {2, "generateName"},
                                                    {3, "namespace"},
                                                    {5, "uid"},
                                                    {6, "resourceVersion"},
                                                    {7, "generation", integer},
                                                    {8, "creationTimestamp", time},
                                                    {9, "deletionTimestamp", time},
                                                    {11, "labels", text, map},
                                                    {12, "annotations", text, map},
                                                    nested(13, "ownerReferences", owner, list),
                                                    nested(17, "managedFields", manager, list)});
constexpr auto resources =
    std::to_array<WireField>({{1, "limits", quantity, map}, {2, "requests", quantity, map}});

constexpr auto resize_policy =
    std::to_array<WireField>({{1, "resourceName"}, {2, "restartPolicy"}});
constexpr auto resource_field = std::to_array<WireField>({{1, "containerName"}, {2, "resource"}});
constexpr std::array variable_source{nested(2, "resourceFieldRef", resource_field)};
constexpr auto variable =
    std::to_array<WireField>({{1, "name"}, {2, "value"}, nested(3, "valueFrom", variable_source)});
constexpr auto container =
    std::to_array<WireField>({{1, "name"},
                              {2, "image"},
                              {3, "command", text, list},
                              {4, "args", text, list},
                              nested(7, "env", variable, list),
                              nested(8, "resources", resources),
                              nested(23, "resizePolicy", resize_policy, list),
                              {24, "restartPolicy"}});
constexpr auto requirement =
    std::to_array<WireField>({{1, "key"}, {2, "operator"}, {3, "values", text, list}});
constexpr std::array node_term{nested(1, "matchExpressions", requirement, list),
                               nested(2, "matchFields", requirement, list)};
constexpr std::array node_terms{nested(1, "nodeSelectorTerms", node_term, list)};
constexpr std::array node_affinity{
    nested(1, "requiredDuringSchedulingIgnoredDuringExecution", node_terms)};
constexpr std::array affinity{nested(1, "nodeAffinity", node_affinity)};
constexpr auto toleration = std::to_array<WireField>(
    {{1, "key"}, {2, "operator"}, {3, "value"}, {4, "effect"}, {5, "tolerationSeconds", integer}});
constexpr auto spec = std::to_array<WireField>({nested(2, "containers", container, list),
                                                nested(20, "initContainers", container, list),
                                                nested(34, "ephemeralContainers", {}, list),
                                                {5, "activeDeadlineSeconds", integer},
                                                {7, "nodeSelector", text, map},
                                                {10, "nodeName"},
                                                nested(18, "affinity", affinity),
                                                nested(22, "tolerations", toleration, list),
                                                {24, "priorityClassName"},
                                                {32, "overhead", quantity, map},
                                                nested(40, "resources", resources)});

constexpr auto terminated =
    std::to_array<WireField>({{3, "reason"}, {5, "startedAt", time}, {6, "finishedAt", time}});
constexpr std::array state{nested(1, "waiting", {}), nested(3, "terminated", terminated)};
constexpr auto container_status = std::to_array<WireField>({{1, "name"},
                                                            nested(2, "state", state),
                                                            nested(3, "lastState", state),
                                                            {5, "restartCount", integer},
                                                            nested(11, "resources", resources)});
constexpr auto condition = std::to_array<WireField>({{1, "type"},
                                                     {2, "status"},
                                                     {4, "lastTransitionTime", time},
                                                     {5, "reason"},
                                                     {6, "message"},
                                                     {7, "observedGeneration", integer}});
constexpr auto status =
    std::to_array<WireField>({{1, "phase"},
                              nested(2, "conditions", condition, list),
                              {7, "startTime", time},
                              nested(8, "containerStatuses", container_status, list),
                              nested(10, "initContainerStatuses", container_status, list)});

constexpr std::array pod{nested(1, "metadata", metadata), nested(2, "spec", spec),
                         nested(3, "status", status)};
constexpr auto list_metadata = std::to_array<WireField>({{2, "resourceVersion"}, {3, "continue"}});

}  // namespace schema

// NOLINTBEGIN(misc-no-recursion): it goes only as deep as the schema.
class Transcriber {
 public:
  std::string json;

  void write_object(std::string_view message, Schema schema) {
    json += '{';
    for (const auto& field : schema) write_field(message, field);
    close('}');
  }

 private:
  static protozero::pbf_reader reader_of(std::string_view message) {
    return {message.data(), message.size()};
  }

  static std::string_view take_bytes(protozero::pbf_reader& reader) {
    const auto bytes = reader.get_view();
    return {bytes.data(), bytes.size()};
  }

  static std::string_view bytes_in(std::string_view message, protozero::pbf_tag_type number) {
    auto reader = reader_of(message);
    return reader.next(number, protozero::pbf_wire_type::length_delimited) ? take_bytes(reader)
                                                                           : "";
  }

  /// Every value is followed by a comma. The closing bracket replaces the last comma.
  void close(char bracket) {
    if (json.back() == ',') json.pop_back();
    json += bracket;
  }

  void write_text(std::string_view text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, is_plain)) {
      json.append(1, '"').append(text).append(1, '"');
    } else {
      json += to_text(text);
    }
  }

  void write_time(std::string_view message) {
    auto reader = reader_of(message);
    const auto seconds = reader.next(1, protozero::pbf_wire_type::varint) ? reader.get_int64() : 0;
    // The decoder treats a time before 1970 as unset, and refuses one this late.
    constexpr std::int64_t too_late = 9'000'000'000;
    const std::chrono::seconds since_epoch{std::clamp<std::int64_t>(seconds, -1, too_late)};
    write_text(format_time(Time{since_epoch}));
  }

  void write_value(std::string_view bytes, const WireField& field) {
    if (field.type == FieldType::message) {
      write_object(bytes, {field.first_member, field.members});
    } else if (field.type == FieldType::time) {
      write_time(bytes);
    } else {
      write_text(field.type == FieldType::quantity ? bytes_in(bytes, 1) : bytes);
    }
    json += ',';
  }

  void write_number(std::string_view message, const WireField& field) {
    auto reader = reader_of(message);
    if (!reader.next(field.number, protozero::pbf_wire_type::varint)) return;
    const auto value = reader.get_int64();
    json += field.type == FieldType::flag ? fmt::format(R"("{}":{},)", field.name, value != 0)
                                          : fmt::format(R"("{}":{},)", field.name, value);
  }

  void write_field(std::string_view message, const WireField& field) {
    if (field.type == FieldType::integer || field.type == FieldType::flag) {
      write_number(message, field);
      return;
    }
    bool has_begun = false;
    for (auto reader = reader_of(message);
         reader.next(field.number, protozero::pbf_wire_type::length_delimited);) {
      auto bytes = take_bytes(reader);
      // Protobuf spells out the empty strings and times that JSON omits.
      if (field.count == Count::one && field.type != FieldType::message && bytes.empty()) return;
      if (!std::exchange(has_begun, true)) open(field);
      if (field.count == Count::map) {
        write_text(bytes_in(bytes, 1));
        json += ':';
        bytes = bytes_in(bytes, 2);
      }
      write_value(bytes, field);
      if (field.count == Count::one) return;
    }
    if (!has_begun) return;
    close(field.count == Count::map ? '}' : ']');
    json += ',';
  }

  void open(const WireField& field) {
    json.append(1, '"').append(field.name).append("\":");
    if (field.count != Count::one) json += field.count == Count::map ? '{' : '[';
  }
};
// NOLINTEND(misc-no-recursion)

Result<std::string> transcribe(std::string_view message, Schema schema) try {
  Transcriber transcriber;
  transcriber.json.reserve(message.size());
  transcriber.write_object(message, schema);
  return std::move(transcriber.json);
} catch (const protozero::exception& error) {
  return fail("not protobuf: {}", error.what());
}

}  // namespace

Result<std::string> pod_as_json(std::string_view message) {
  return transcribe(message, schema::pod);
}

Result<std::string> empty_list_as_json(std::string_view metadata) {
  return transcribe(metadata, schema::list_metadata).map([](const std::string& json) {
    return fmt::format(R"({{"metadata":{}}})", json);
  });
}

}  // namespace plumb::kube
