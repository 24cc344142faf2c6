// For each argument N, prints N times the sum of 1, 2 and 3. The programs
// differ only in their code, so a wrong one from the cache would run, and show.
#include "weft/Weft.h"

#include <iostream>

using namespace weft;

int main(int count, char **arguments) try {
  for (const char *word : std::span(arguments, count).subspan(1)) {
    // A session that had seen the program would not ask the cache.
    auto scaledSum = Session().jit(
        [&](const Tensor &x) { return sum(x * std::stoi(word)); });
    std::cout << scaledSum(Array({3}, std::vector{1, 2, 3})).item<int>() << ' ';
  }
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
