# Defines weft::weft, weft::io and weft::runtime. They need no other package.
include("${CMAKE_CURRENT_LIST_DIR}/weftTargets.cmake")
