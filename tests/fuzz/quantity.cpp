#include "kube/base/quantity.hpp"

#include "tests/fuzz/fuzz.hpp"

void plumb::fuzz::try_input(std::string_view input) {
  using kube::Quantity;
  const auto quantity = Quantity::parse(input);
  if (!is_accepted(quantity)) return;
  require(Quantity::parse(quantity->str()) == *quantity, "the spelling parses back");
  require((quantity->milli() == 0) == quantity->is_zero(), "rounding is away from zero");
  require((quantity->units() < 0) == quantity->is_negative(), "rounding keeps the sign");
}
