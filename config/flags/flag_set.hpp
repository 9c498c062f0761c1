#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "config/flags/flag_value.hpp"

namespace plumb::flags {

struct FlagDescription {
  std::string name;
  std::string type;
  /// Empty for a secret.
  std::string default_text;
  std::string help;
  std::string group;
  /// The letter that follows a single dash, or 0.
  char letter = 0;
  /// Empty unless only these values are allowed.
  std::vector<std::string> choices;
  bool is_secret = false;
};

/// Called with each value of a flag, in order. The caller adds the flag's name to an error.
using FlagReader = std::function<Result<>(std::string_view)>;

/// A flag of any type.
class AnyFlag {
 public:
  AnyFlag(FlagDescription description, FlagReader read)
      : description_(std::move(description)), read_(std::move(read)) {}
  virtual ~AnyFlag() = default;

  /// Keeps the flag's value out of the help and out of errors.
  AnyFlag& secret();

  /// Adds the short form `-LETTER`. A flag with a one-letter name has it already.
  AnyFlag& letter(char letter);

  /// Hides the flag from the help, for a flag that another command documents.
  AnyFlag& unlisted();

 protected:
  /// Checked against the last value given.
  struct Rule {
    std::string requirement;
    std::function<bool()> holds;
  };

  void require(Rule rule) { rules_.push_back(std::move(rule)); }
  void offer(std::string choice) { description_.choices.push_back(std::move(choice)); }

 private:
  friend class FlagSet;

  bool is_boolean() const { return description_.type == FlagValue<bool>::type; }
  Result<> take(std::string_view text);
  Result<> check_rules() const;
  std::optional<std::string> notice() const;

  FlagDescription description_;
  FlagReader read_;
  std::vector<Rule> rules_;
  bool is_listed_ = true;
  std::string why_ignored_;
  std::optional<std::string> given_;
};

/// A flag that sets a variable.
template <class T>
class Flag final : public AnyFlag {
 public:
  Flag(FlagDescription description, T& variable)
      : AnyFlag(std::move(description), std::bind_front(&Flag::assign, this)),
        variable_(variable) {}

  Flag& at_least(const T& least) { return compare("at least", std::greater_equal{}, least); }
  Flag& above(const T& floor) { return compare("above", std::greater{}, floor); }
  Flag& at_most(const T& most) { return compare("at most", std::less_equal{}, most); }

  Flag& one_of(const std::vector<T>& choices) {
    std::string listed;
    for (const auto& choice : choices) {
      listed += fmt::format("{}\"{}\"", listed.empty() ? "" : ", ", FlagValue<T>::print(choice));
      offer(FlagValue<T>::print(choice));
    }
    require({"one of " + listed,
             [this, choices] { return std::ranges::find(choices, variable_) != choices.end(); }});
    return *this;
  }

 private:
  Result<> assign(std::string_view text) {
    auto value = FlagValue<T>::parse(text);
    if (!value) return fail("{:?} is not {}", text, FlagValue<T>::expected);
    variable_ = std::move(*value);
    return {};
  }

  template <class Relation>
  Flag& compare(std::string_view phrase, Relation relation, const T& bound) {
    require({fmt::format("{} {}", phrase, FlagValue<T>::print(bound)), [this, relation, bound] {
               if constexpr (requires { variable_.has_value(); }) {
                 if (!variable_) return true;
               }
               return relation(variable_, bound);
             }});
    return *this;
  }

  T& variable_;
};

/// A command's flags, in the syntax of Go's pflag. `_` and `-` are interchangeable in names.
class FlagSet {
 public:
  struct Parsed {
    /// `--help` or `-h` was given. The words after it were not read.
    bool help = false;
    std::vector<std::string> positionals;
    /// For each positional, the last flag before it. Null if there is none.
    std::vector<const AnyFlag*> preceding_flags;
    /// One line for each ignored flag that was set to a value other than its default.
    std::vector<std::string> notices;
  };

  /// How an error names a positional argument that the command does not take.
  struct UnexpectedArgument {
    /// The argument in quotes, or only its position if it may be part of a secret.
    std::string label;
    /// Such as `did you mean --dry-run?`
    std::optional<std::string> suggestion;
  };

  /// What `--name --other` means. pflag takes `--other` as the value, which hides a value that is
  /// missing, as with an empty shell variable.
  enum class DashedValue : std::uint8_t { accept, refuse };

  /// The heading of the flags that are added from now on.
  void group(std::string heading) { group_ = std::move(heading); }

  /// The variable's current value is the default. The variable must outlive `parse`.
  template <class T>
  Flag<T>& add(std::string_view name, T& variable, std::string_view help) {
    auto flag = std::make_unique<Flag<T>>(
        described(name, FlagValue<T>::type, FlagValue<T>::print(variable), help), variable);
    return static_cast<Flag<T>&>(keep(std::move(flag)));
  }

  /// `read` sees every repetition of the flag.
  AnyFlag& add_custom(std::string_view name, std::string_view type, std::string_view default_text,
                      std::string_view help, FlagReader read);

  /// A flag that is accepted but has no effect.
  void add_ignored(std::string_view name, std::string_view default_text, bool is_boolean,
                   std::string_view why);

  /// `words` are those after the command's name. An error names the flag.
  Result<Parsed> parse(std::span<const std::string> words,
                       DashedValue dashed_value = DashedValue::accept);

  bool was_set(std::string_view name) const { return given_value(name).has_value(); }
  /// The last one, if it was given several times.
  std::optional<std::string> given_value(std::string_view name) const;

  UnexpectedArgument describe_unexpected(const Parsed& parsed, std::size_t position) const;

  /// The flags under their headings, without a usage line.
  std::string help() const;

  std::vector<FlagDescription> describe() const;

 private:
  class Parser;

  FlagDescription described(std::string_view name, std::string_view type,
                            std::string_view default_text, std::string_view help) const;
  AnyFlag& keep(std::unique_ptr<AnyFlag> flag);
  AnyFlag* find(std::string_view name) const;
  /// Suggests the flag with the closest name. Leading dashes are ignored.
  std::optional<std::string> suggest(std::string_view spelled) const;

  std::string group_ = "Flags";
  std::vector<std::unique_ptr<AnyFlag>> flags_;
};

}  // namespace plumb::flags
