#include "kube/api/admission_record.hpp"

#include <fmt/compile.h>

#include "kube/api/boost_annotation.hpp"
#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {

Annotation annotation_of(const AdmissionRecord& record) {
  std::string changes;
  for (const auto& [container, before, after] : record.changes) {
    changes += fmt::format(FMT_COMPILE(R"({}{}:{{"before":{},"after":{}}})"),
                           changes.empty() ? "" : ",", to_text(container.view()),
                           encode_requirements(before), encode_requirements(after));
  }
  return {std::string{admission_record_annotation},
          fmt::format(FMT_COMPILE(R"({{"version":1,"review":{},"at":"{}","containers":{{{}}}}})"),
                      to_text(record.review), format_time(record.at), changes)};
}

std::optional<AdmissionRecord> parse_admission_record(std::string_view text) {
  if (text.empty()) return std::nullopt;
  auto record = decode(text, [](const Json& json) {
    const auto containers = json["containers"].fields();
    if (json["version"].integer() != 1 || containers.size() > most_containers)
      json.reject("not a record");
    AdmissionRecord read{json["review"].str(), json["at"].time().value_or(Time{})};
    for (const auto one : containers) {
      read.changes.push_back(
          {Name{one.key()}, one["before"].requirements(), one["after"].requirements()});
    }
    return read;
  });
  return record ? std::optional{std::move(*record)} : std::nullopt;
}

}  // namespace plumb::kube
