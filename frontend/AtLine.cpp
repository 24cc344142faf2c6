#include "frontend/AtLine.h"

#include "frontend/Call.h"

namespace weft {

void rethrowAt(SourceLocation where, const Error &error) {
  std::string line = prefixOf(where), message = error.what();
  if (!isMistake(error) || message.starts_with(line))
    throw;
  // An inner call may have named it, before its own caller added a place.
  if (std::size_t inner = message.find(' ' + line); inner != std::string::npos)
    message.erase(inner + 1, line.size());
  throw Error(error.code(), line + message);
}

} // namespace weft
