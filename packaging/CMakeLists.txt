if(WIN32)
    add_subdirectory(windows)
endif()
