# A project of your own. It takes an installed Weft, or else builds one from
# -DWEFT_REPOSITORY=<git URL>.
cmake_minimum_required(VERSION 3.25)
project(fashion LANGUAGES CXX)

if(WEFT_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft 0.1 REQUIRED)
endif()

add_executable(fashion_cnn ../fashion_cnn.cpp)
target_link_libraries(fashion_cnn PRIVATE weft::weft)
