foreach(example linear_regression fashion_cnn mobilenet_v2 cyclegan text_classifier random_search
    packed_update placed_hessian allreduce_cnn horovod_cnn parameter_server_mlp)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE weft::weft)
endforeach()

add_executable(train_from_c train_from_c.c)
target_link_libraries(train_from_c PRIVATE weft::runtime)
