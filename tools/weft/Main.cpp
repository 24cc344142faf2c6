#include "tools/common/Main.h"
#include "tools/weft/CommandLine.h"

int main(int argc, char **argv) {
  return weft::runMain("weft", [&] { weft::cli::dispatch(argc, argv); });
}
