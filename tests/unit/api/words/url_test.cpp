#include "kube/base/url.hpp"

#include <gmock/gmock.h>

#include "kube/base/text.hpp"

namespace plumb::kube {
namespace {

TEST(Urls, AreSplitIntoTheServerAndWhatFollows) {
  const auto url = Url::parse("https://me:a%2Fb@[::1]/in/?key=1#top").value();
  EXPECT_EQ(url.server(), "https://me:a%2Fb@[::1]");
  EXPECT_EQ(url.path_and_query(), "/in/?key=1");
  EXPECT_EQ(url.get(Url::Part::password), "a/b");
  EXPECT_EQ(url.port_or_default(), "443");
  EXPECT_EQ(without_brackets(url.host_and_port()), "::1");
  EXPECT_EQ(Url::parse("http://localhost:1?a=/b")->server(), "http://localhost:1");
  EXPECT_FALSE(Url::parse(std::string{"http://localhost\0/x", 19}));
}

TEST(Urls, EscapeWhateverCouldLeaveAPathSegment) {
  using namespace std::string_view_literals;
  for (const auto& [text, escaped] : {std::pair{"a-b_c.d"sv, "a-b_c.d"},
                                      {"a/b?c d+\u00e9", "a%2Fb%3Fc%20d%2B%C3%A9"},
                                      {"a\0b"sv, "a%00b"},
                                      {".", "%2E"},
                                      {"..", "%2E%2E"},
                                      {"rest"sv.substr(0, 0), ""}}) {
    EXPECT_EQ(url_escape(text), escaped);
    EXPECT_EQ(url_unescape(escaped), text);
  }
}

TEST(Urls, GetOnlyTheQueryParametersThatHaveAValue) {
  std::string path = "/pods";
  add_query_parameter(path, "continue", "");
  add_query_parameter(path, "labelSelector", "a=b");
  add_query_parameter(path, "limit", "1");
  EXPECT_EQ(path, "/pods?labelSelector=a%3Db&limit=1");
}

TEST(Text, LeavesCharactersBeyondAsciiIntact) {
  EXPECT_EQ(lower_case("CPU \u00c9"), "cpu \u00c9");
  EXPECT_THAT(wrap("\u00e9\u00e9 \u00e9 a", 4), testing::ElementsAre("\u00e9\u00e9 \u00e9", "a"));
}

}  // namespace
}  // namespace plumb::kube
