// Commits the fault that its argument names, so that `run` can check that it
// would hear of a real one.
#include <climits>
#include <string_view>
#include <thread>
#include <vector>

int main(int count, char **arguments) {
  std::string_view fault = count == 2 ? arguments[1] : "";
  std::vector<int> numbers(count);
  int *end = numbers.data() + count;
  if (fault == "overrun")
    *end = 1;
  if (fault == "index")
    numbers[count] = 1;
  if (fault == "overflow")
    numbers[0] = INT_MAX - 1 + count;
  if (fault == "leak")
    std::jthread([] { return new std::vector<int>(100); }).join();
  if (fault == "race") {
    auto write = [&] { numbers[0] = 1; };
    std::jthread first(write), second(write);
  }
}
