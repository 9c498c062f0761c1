#include "kube/api/heap.hpp"

#include <algorithm>
#include <cmath>

#include "kube/base/json.hpp"
#include "kube/base/text.hpp"

namespace plumb::kube {
namespace {

constexpr double kibibyte = 1024;
constexpr double mebibyte = kibibyte * kibibyte;

/// A value of an option, which is a number or else the container's memory limit.
struct HeapValue {
  double number = 0;
  bool is_limit = false;
};

/// What one command line or one variable says. Zero stands for not set.
struct HeapOptions {
  HeapValue most;
  HeapValue initial;
  /// The JVM takes this for the memory limit.
  HeapValue assumed_limit;
  HeapValue share;
};

struct HeapOption {
  /// With `-` for each `_`.
  std::string_view prefix;
  HeapValue HeapOptions::* setting;
  /// What a value without a suffix is multiplied by.
  double unit = 1;
  bool is_divisor = false;
};

constexpr auto heap_options = std::to_array<HeapOption>({
    {"-Xmx", &HeapOptions::most},
    {"-mx", &HeapOptions::most},
    {"-XX:MaxHeapSize=", &HeapOptions::most},
    {"-Xms", &HeapOptions::initial},
    {"-XX:InitialHeapSize=", &HeapOptions::initial},
    {"-XX:MaxRAM=", &HeapOptions::assumed_limit},
    {"-XX:MaxRAMPercentage=", &HeapOptions::share, 0.01},
    {"-XX:MaxRAMFraction=", &HeapOptions::share, 1, true},
    {"MAX-HEAP-SIZE=", &HeapOptions::most},
    {"GOMEMLIMIT=", &HeapOptions::most},
    {"AUTOMEMLIMIT=", &HeapOptions::share},
    {"--max-old-space-size-percentage=", &HeapOptions::share, 0.01},
    {"--max-old-space-size=", &HeapOptions::most, mebibyte},
    {"--max-heap-size=", &HeapOptions::most, mebibyte},
});

/// Every option has one of these. Most text has none, and is not split into words.
bool may_have_heap_option(std::string_view text) {
  constexpr std::array marks{"-X", "-mx", "--max", "MEMLIMIT", "MAX_HEAP"};
  return std::ranges::any_of(
      marks, [&](const char* mark) { return text.find(mark) != std::string_view::npos; });
}

/// `3g`, `3GiB` and `3Gi` all have the binary meaning.
double scaled_number(std::string_view text, double unit) {
  double number = 0;
  const auto* const end =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr;
  if (!std::isfinite(number) || number <= 0) return 0;
  const auto suffix = lower_case({end, text.end()});
  if (suffix.empty() || suffix == "b") return number * unit;
  const auto power = std::string_view{"kmgt"}.find(suffix.front());
  const auto rest = suffix.substr(1);
  const bool is_known =
      power != std::string::npos && (rest.empty() || rest == "i" || rest == "b" || rest == "ib");
  return is_known ? number * std::pow(kibibyte, static_cast<double>(power + 1)) : 0;
}

class HeapReader {
 public:
  explicit HeapReader(const Json& container) : container_(container) {}

  Heap read() {
    std::string command_line;
    for (const auto* list : {"command", "args"}) {
      for (const auto word : container_[list].items()) command_line.append(word.text()) += ' ';
    }
    read_options(command_line);
    for (const auto variable : container_["env"].items()) read_variable(variable);
    return heap();
  }

 private:
  bool is_own_limit(const Json& variable) const {
    const auto field = variable["valueFrom"]["resourceFieldRef"];
    if (field["resource"].text() != "limits.memory") return false;
    const auto owner = field["containerName"].text();
    return owner.empty() || owner == container_["name"].text();
  }

  void read_variable(const Json& variable) {
    const auto name = variable["name"].text();
    const auto value = variable["value"].text();
    if (is_own_limit(variable)) {
      has_limit_variable_ = true;
      found_.most.is_limit |= name == "GOMEMLIMIT";
    } else if (may_have_heap_option(name) || may_have_heap_option(value)) {
      read_options(fmt::format("{}={}", name, value));
    }
  }

  void read_options(std::string_view text) {
    // Each reference to a variable costs a pass over the environment.
    constexpr int most_options = 64;
    if (!may_have_heap_option(text)) return;
    HeapOptions options;
    const auto is_separator = [](char c) {
      return std::string_view{" \t\r\n\"';,\\"}.find(c) != std::string_view::npos;
    };
    const auto next_word = [&](Scanner& input) {
      input.take_while(is_separator);
      return input.take_while(std::not_fn(is_separator));
    };
    for (Scanner input{text}; !input.done() && options_read_ < most_options;) {
      const auto word = next_word(input);
      // Node.js also takes a value as the next argument, and a value may be in quotes.
      auto after = input;
      read_option(word, next_word(after), options);
    }
    for (const auto setting : {&HeapOptions::most, &HeapOptions::initial,
                               &HeapOptions::assumed_limit, &HeapOptions::share}) {
      auto& all = found_.*setting;
      all = {std::max(all.number, (options.*setting).number),
             all.is_limit || (options.*setting).is_limit};
    }
  }

  void read_option(std::string_view word, std::string_view next, HeapOptions& options) {
    const auto spelled = replace_all(word, "_", "-") + '=';
    for (const auto& option : heap_options) {
      const auto at = spelled.find(option.prefix);
      if (at == std::string::npos || !may_precede_option(word.substr(0, at))) continue;
      const auto own_value = word.substr(std::min(at + option.prefix.size(), word.size()));
      auto value = read_value(own_value.empty() ? next : own_value, option.unit);
      if (option.is_divisor && value.number > 0) value.number = 1 / value.number;
      if (value.number > 0 || value.is_limit) options.*option.setting = value;
      ++options_read_;
      return;
    }
  }

  /// As in `JAVA_OPTS=-Xmx1g`, `-J-Xmx1g` and `${JAVA_OPTS:--Xmx1g}`.
  static bool may_precede_option(std::string_view before) {
    return before.empty() || before.ends_with('=') || before.ends_with("-J") ||
           before.ends_with(":-");
  }

  /// Resolves `$(NAME)`, `$NAME`, `${NAME}` and `${NAME:-DEFAULT}`.
  HeapValue read_value(std::string_view text, double unit) const {
    Scanner input{text};
    const auto until_bracket = [](char c) { return c != '}' && c != ')'; };
    if (!input.skip("$")) return {scaled_number(input.take_while(until_bracket), unit)};
    const bool has_brackets = input.skip("(") || input.skip("{");
    const auto name = input.take_while([](char c) { return is_alphanumeric(c) || c == '_'; });
    auto value = input.skip(":-") ? input.take_while(until_bracket) : "";
    for (const auto variable : container_["env"].items()) {
      if (variable["name"].text() != name) continue;
      if (is_own_limit(variable)) return {.is_limit = true};
      value = variable["value"].text();
    }
    if (has_brackets && !input.skip(")")) input.skip("}");
    return {scaled_number(fmt::format("{}{}", value, input.rest()), unit)};
  }

  Heap heap() const {
    constexpr double jvm_default_share = 0.25;
    constexpr double beyond_any_node = 1e15;
    const auto& [most, initial, assumed_limit, share] = found_;
    auto bytes = most.number;
    if (bytes == 0)
      bytes = assumed_limit.number * (share.number > 0 ? share.number : jvm_default_share);
    // A stated size wins over a share.
    const auto share_of_limit = most.is_limit ? 1 : std::min(bytes > 0 ? 0 : share.number, 1.0);
    return {{static_cast<std::int64_t>(std::min(std::max(bytes, initial.number), beyond_any_node))},
            static_cast<float>(share_of_limit),
            has_limit_variable_ || share_of_limit > 0};
  }

  const Json& container_;
  HeapOptions found_;
  bool has_limit_variable_ = false;
  int options_read_ = 0;
};

}  // namespace

Heap decode_heap(const Json& container) { return HeapReader{container}.read(); }

}  // namespace plumb::kube
