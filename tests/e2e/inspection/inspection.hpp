#pragma once

#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {

/// What a command for people has printed.
struct Printed {
  int status = 0;
  sandbox::Path file;
  std::string out;
  std::string err;
};

Printed inspect(const Scenario& it, const sandbox::Path& kubeconfig,
                std::vector<std::string> words);
Printed inspect_as_admin(const Scenario& it, std::vector<std::string> words);

/// The kubeconfig of a user who has these verbs on these resources, in this namespace alone.
sandbox::Path confined_user(const Scenario& it, const std::vector<std::string>& verbs,
                            const std::vector<std::string>& resources);

void expect_words(std::string_view what, const std::string& text,
                  const std::vector<std::string>& words);

void add_report_cases(Suite& suite);
void add_doctor_cases(Suite& suite);

}  // namespace plumb::e2e
