#include "tools/weft/flags/Definitions.h"
#include "tools/weft/flags/Shared.h"

namespace weft::cli {

void defineData(CLI::App &app, DataOptions &options) {
  app.description("List, prepare or describe named data sets");
  app.footer(
      "WEFT_DATA_MIRROR names a URL or folder to download from instead.\n\n"
      "Examples:\n"
      "  weft data list\n"
      "  weft data prepare cifar10\n"
      "  weft data info imdb_reviews/subwords8k");
  using enum DataAction;
  addOption(app, "ACTION", "List the data sets, download one, or describe one",
            oneOf(options.action,
                  {{"list", List}, {"prepare", Prepare}, {"info", Info}}))
      ->required();
  addOption(app, "NAME", "", "A data set, or one split as in mnist:test",
            text(options.name));
  addOption(app, "--data-dir", "DIR",
            "Where named data sets are kept (WEFT_DATA_DIR)",
            text(options.dataDir));
  addJsonFlag(app, options.json);
}

} // namespace weft::cli
