#include "tests/load/usage.hpp"

#include <fstream>

#include "kube/base/quantity.hpp"
#include "tests/load/paths.hpp"
#include "tests/sandbox/pod.hpp"

namespace plumb::load {
namespace {

std::optional<std::string> read_text(std::string_view folder, std::string_view name) {
  std::ifstream file{fmt::format("{}/{}", folder, name)};
  if (!file) return std::nullopt;
  return std::string{std::istreambuf_iterator{file}, {}};
}

/// The downward API writes each as a line `key="value"`.
std::optional<std::string_view> find_annotation(std::string_view lines, std::string_view key) {
  for (const auto line : kube::split(lines, "\n")) {
    kube::Scanner scanner{line};
    if (scanner.skip(key) && scanner.skip("=\"")) {
      return scanner.take_while([](char c) { return c != '"'; });
    }
  }
  return std::nullopt;
}

kube::Quantity quantity_in(std::string_view usage, std::string_view key) {
  for (const auto item : kube::split(usage, ",")) {
    const auto sides = kube::split(item, "=");
    if (sides.size() != 2 || kube::trim(sides[0]) != key) continue;
    return std::max(kube::Quantity::parse(kube::trim(sides[1])).value_or(kube::Quantity{}), {});
  }
  return {};
}

Usage usage_from(std::string_view text) {
  return {.cores = static_cast<double>(quantity_in(text, "cpu").milli()) / 1000,
          .memory_bytes = static_cast<std::size_t>(quantity_in(text, "memory").units()),
          .cache_bytes = static_cast<std::size_t>(quantity_in(text, "cache").units())};
}

}  // namespace

Usage wanted_usage(std::string_view container) {
  static const auto app = fmt::format("{}.{}", read_text(pod_folder, "namespace").value_or(""),
                                      read_text(pod_folder, "app").value_or(""));
  if (const auto of_app = read_text(apps_folder, app)) return usage_from(*of_app);
  const auto annotations = read_text(pod_folder, "annotations").value_or("");
  const auto own =
      find_annotation(annotations, fmt::format("{}.{}", sandbox::usage_annotation, container));
  return usage_from(own ? *own
                        : find_annotation(annotations, sandbox::usage_annotation).value_or(""));
}

}  // namespace plumb::load
