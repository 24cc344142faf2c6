target_sources(weft PRIVATE Open.cpp SessionModel.cpp)
