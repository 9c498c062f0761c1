#include "kube/api/prometheus.hpp"
#include "kube/base/time.hpp"
#include "tests/fuzz/fuzz.hpp"

void plumb::fuzz::try_input(std::string_view input) {
  const auto go = kube::parse_duration(input);
  if (is_accepted(go)) {
    require(kube::parse_duration(kube::format_duration(*go)) == *go, "the spelling parses back");
  }
  const auto prometheus = kube::parse_prometheus_duration(input);
  if (!is_accepted(prometheus)) return;
  require(*prometheus >= 0s && *prometheus % 1ms == 0s, "Prometheus counts whole milliseconds");
  if (input.find_first_of("dwy") == std::string_view::npos) {
    require(go == *prometheus, "the two syntaxes agree on the units they share");
  }
}
