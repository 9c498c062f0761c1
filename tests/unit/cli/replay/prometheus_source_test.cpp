#include <sstream>

#include <gmock/gmock.h>

#include "cli/common/dispatch.hpp"
#include "cli/replay/replay_command.hpp"
#include "tests/unit/client/wire.hpp"

namespace plumb::cli {
namespace {

/// What `replay` complains of, if the server redirects it to an empty answer with these members.
std::string complaints_about_answer(std::string_view members) {
  const loopback::ScriptedServer server{[members](loopback::Wire& client) {
    client.send(client.read_head().starts_with("GET /moved ")
                    ? fmt::format("HTTP/1.0 200 OK\r\n\r\n"
                                  R"({{"status":"success","data":{{"result":[]}},{}}})",
                                  members)
                    : "HTTP/1.0 307 Moved\r\nLocation: /moved\r\n\r\n");
  }};
  std::ostringstream out;
  std::ostringstream err;
  Console console{out, err};
  const std::vector<std::string> words{"plumb", "replay", "--prometheus-address", server.url()};
  EXPECT_NE(dispatch(words, {"1", {replay_command()}, {}}, {}, console), Exit::success);
  return err.str();
}

TEST(ReplayFromPrometheus, FollowsRedirectsAndRefusesAPartialAnswer) {
  using testing::HasSubstr;
  EXPECT_THAT(complaints_about_answer(R"("warnings":["a store is down"])"),
              HasSubstr(R"(the answer is partial: "a store is down")"));
  EXPECT_THAT(complaints_about_answer(R"("isPartial":true)"), HasSubstr("the answer is partial"));
  EXPECT_THAT(complaints_about_answer(R"("warnings":["PromQL info: no counter"])"),
              testing::AllOf(HasSubstr("no counter"), HasSubstr("has no series")));
}

}  // namespace
}  // namespace plumb::cli
