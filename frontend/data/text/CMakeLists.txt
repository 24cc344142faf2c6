# Its pkg-config file would add a definition that is for building it.
find_library(utf8proc_library utf8proc REQUIRED)

target_sources(weft PRIVATE
  Corpus.cpp
  Subwords.cpp
  SubwordsFile.cpp
  TextFolder.cpp
  Words.cpp)
target_link_libraries(weft PRIVATE ${utf8proc_library})
