target_sources(backend_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}/resolver/test_index.cpp")
