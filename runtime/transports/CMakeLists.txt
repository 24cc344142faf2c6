find_package(PkgConfig REQUIRED)
find_package(OpenSSL REQUIRED)
pkg_check_modules(Grpc REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(Mpi REQUIRED IMPORTED_TARGET ompi-c pmix)
find_library(GLOO_LIBRARY gloo REQUIRED)

# The runtime loads it when a cluster is first used; see Transports.h. gRPC sees
# only bytes, so the process still has no Protobuf but the lite one.
weft_add_private_library(weft_transports MODULE
  Attendance.cpp
  Coordinator.cpp
  GlooLink.cpp
  Grpc.cpp
  Meet.cpp
  ProcessGroup.cpp
  Ring.cpp
  RollCall.cpp
  Route.cpp
  Security.cpp
  Stragglers.cpp
  Unary.cpp)
weft_add_messages(weft_transports Coordinator)
weft_add_messages(weft_transports RollCall)
target_link_libraries(weft_transports
  PRIVATE weft_runtime PkgConfig::Grpc OpenSSL::SSL ${GLOO_LIBRARY})

weft_add_private_library(weft_mpi MODULE MpiLink.cpp Pmix.cpp)
target_compile_definitions(weft_mpi PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(weft_mpi PRIVATE weft_runtime PkgConfig::Mpi)
add_dependencies(weft_transports weft_mpi)
